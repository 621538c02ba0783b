#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "iceberg/table_metadata.h"

// Telling the snapshots that only moved rows between files from those that changed them.
namespace tarn::table {

inline bool is_rewrite(const iceberg::Snapshot& snapshot) { return snapshot.operation() == "replace"; }

/// The id of the last snapshot up to this one that was no rewrite. It may have expired.
iceberg::SnapshotId rows_version(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot);

/// That snapshot. Null if it has expired, or `snapshot` is null.
const iceberg::Snapshot* last_change(const iceberg::TableMetadata& metadata, const iceberg::Snapshot* snapshot);

/// Its time. If it has expired behind another engine's rewrite, that of the earliest rewrite that remains.
int64_t rows_changed_at_ms(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot);

/// Puts its parent's rows_version() and rows_changed_at_ms() into a rewrite's summary, where they outlive the parent.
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

/// Two snapshots with the rows of `from` and `to`, which may be null, and as few files as can be that differ for a
/// rewrite alone. They are one if the rows are the same. If not, any that stands in for another has the columns of
/// `schema`.
std::pair<const iceberg::Snapshot*, const iceberg::Snapshot*> without_rewrites_at_ends(
    const iceberg::TableMetadata& metadata, const iceberg::Snapshot* from, const iceberg::Snapshot* to,
    const iceberg::Schema& schema);

}  // namespace tarn::table
