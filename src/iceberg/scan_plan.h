#pragma once

#include <memory>
#include <vector>

#include "iceberg/filter.h"
#include "iceberg/manifest.h"

namespace tarn::iceberg {

/// A live data file, and the delete files that may apply to it.
struct ScanFile {
  ManifestEntry data;
  std::vector<std::shared_ptr<const ManifestEntry>> deletes;  // if one is a deletion vector, no position delete file
};

struct ScanRequest {
  const Snapshot* snapshot = nullptr;  // null: an empty table
  const Schema* schema = nullptr;      // what the filter's fields belong to; null: the current schema
  Filter filter;
  /// Leaves out files whose data sequence number is this or lower, without opening manifests that are that old.
  std::optional<int64_t> after_sequence_number;
  bool keeps_statistics = true;  // of the data files' columns, which take most of a plan's memory
};

struct ScanPlan {
  std::vector<ScanFile> files;  // in the order they were added: by sequence number, then as the commit listed them
  int manifests_read = 0;
  int manifests_skipped = 0;
};

/// Prunes by manifest summaries, partition values and column bounds.
ScanPlan plan_scan(io::Storage& storage, const TableMetadata& metadata, const ScanRequest& request);

/// Every live delete file and deletion vector of a snapshot, whether or not it applies to a data file.
std::vector<ManifestEntry> live_deletes(io::Storage& storage, const TableMetadata& metadata, const Snapshot& snapshot);

}  // namespace tarn::iceberg
