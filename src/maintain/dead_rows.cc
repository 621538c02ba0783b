#include "maintain/dead_rows.h"

#include <cstdint>
#include <functional>

namespace tarn::maintain {

DeadRows::DeadRows(io::Storage& storage, std::shared_ptr<const iceberg::TableMetadata> metadata)
    : storage_(storage), metadata_(std::move(metadata)), deleted_(std::in_place, storage, *metadata_) {}

void DeadRows::follow(std::shared_ptr<const iceberg::TableMetadata> metadata) {
  if (metadata->schemas.size() == metadata_->schemas.size()) return;
  deleted_.emplace(storage_, *metadata);
  metadata_ = std::move(metadata);
}

iceberg::RowSet DeadRows::of(const iceberg::ScanFile& file) {
  if (file.deletes.empty()) return {};
  iceberg::ScanFile by_position{.data = file.data};
  iceberg::ScanFile by_equality{.data = file.data};
  std::string equality_paths;
  for (const auto& entry : file.deletes) {
    (is_equality_delete(entry) ? by_equality : by_position).deletes.push_back(entry);
    if (is_equality_delete(entry)) equality_paths += entry->file.path + '\n';
  }
  iceberg::RowSet rows = deleted_->of(by_position);
  rows.removeRangeClosed(static_cast<uint64_t>(file.data.file.record_count), UINT64_MAX);
  if (by_equality.deletes.empty()) return rows;

  const std::pair key(file.data.file.path, std::hash<std::string>{}(equality_paths));
  std::unique_lock lock(mutex_);
  if (!equal_rows_.contains(key)) {
    lock.unlock();
    iceberg::RowSet found = deleted_->of(by_equality);
    lock.lock();
    equal_rows_.emplace(key, std::move(found));
  }
  return rows | equal_rows_.at(key);
}

}  // namespace tarn::maintain
