#pragma once

#include <optional>
#include <vector>

#include "iceberg/table_metadata.h"

// Telling the snapshots that only moved rows between files from those that changed them.
namespace tarn::table {

inline bool is_rewrite(const iceberg::Snapshot& snapshot) { return snapshot.operation() == "replace"; }

/// The id of the last snapshot up to this one that was no rewrite. It may have expired.
iceberg::SnapshotId rows_version(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot);

/// Puts its parent's rows_version() into a rewrite's summary, where it outlives the parent.
void record_same_rows(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& parent,
                      iceberg::Properties& summary);

/// The snapshots that lead from `from`, which may have expired, up to `to`, oldest first. Nothing if `to` does not
/// descend from it, or one between has expired.
std::optional<std::vector<const iceberg::Snapshot*>> snapshots_after(const iceberg::TableMetadata& metadata,
                                                                     iceberg::SnapshotId from,
                                                                     const iceberg::Snapshot& to);

/// The last snapshot on the way from `from` to `to` that only rewrites lead to. It may be `from` itself.
const iceberg::Snapshot* last_with_same_rows(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& from,
                                             const iceberg::Snapshot& to);

}  // namespace tarn::table
