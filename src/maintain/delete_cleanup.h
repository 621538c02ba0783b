#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "maintain/compaction.h"
#include "maintain/dead_rows.h"
#include "table/delete_writer.h"
#include "table/written_files.h"

namespace tarn::maintain {

/// The delete files that go from a snapshot, and the deletes that must be written again for the data files that stay.
struct DeleteCleanup {
  std::vector<iceberg::ManifestEntry> going;
  std::vector<table::RowsToDelete> rewritten;  // they point into the plan

  /// Writes those deletes, and any others that the caller has added to `rewritten`.
  void apply(const table::Lake& lake, table::TableDraft& draft, table::WrittenFiles& written) const;
};

/// No delete for a `removed` file, or for one that is long gone, is left. With an `effort` it also gathers a
/// partition's position delete files into one, and turns equality deletes into position deletes. `files` are all of
/// `snapshot`'s.
DeleteCleanup plan_delete_cleanup(const observe::RunContext& run, const iceberg::TableMetadata& metadata,
                                  const iceberg::Snapshot& snapshot, const iceberg::ScanPlan& files,
                                  const std::set<std::string>& removed, std::optional<Effort> effort,
                                  DeadRows& dead_rows);

}  // namespace tarn::maintain
