#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "table/deleted_rows.h"

namespace tarn::maintain {

/// The deleted rows of data files, over several snapshots of one table. It remembers those that equality deletes name,
/// since finding them takes a scan. Safe to call from any thread, but for follow().
class DeadRows {
 public:
  DeadRows(io::Storage& storage, std::shared_ptr<const iceberg::TableMetadata> metadata);

  /// Later deletes may name later columns.
  void follow(std::shared_ptr<const iceberg::TableMetadata> metadata);

  /// Without positions past the file's end.
  iceberg::RowSet of(const iceberg::ScanFile& file);

 private:
  io::Storage& storage_;
  std::shared_ptr<const iceberg::TableMetadata> metadata_;
  std::optional<table::DeletedRows> deleted_;
  std::mutex mutex_;
  std::map<std::pair<std::string, size_t>, iceberg::RowSet> equal_rows_;  // by path, and a hash of the deletes' paths
};

inline bool is_equality_delete(const std::shared_ptr<const iceberg::ManifestEntry>& entry) {
  return entry->file.content == iceberg::FileContent::kEqualityDeletes;
}

}  // namespace tarn::maintain
