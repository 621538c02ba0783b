#include "table/snapshot_difference.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace tarn::table {
namespace {

/// Whether every delete file or vector of `part` applies to `whole` too.
bool has_all_deletes_of(const iceberg::ScanFile& whole, const iceberg::ScanFile& part) {
  const auto identities = [](const iceberg::ScanFile& file) {
    return file.deletes | std::views::transform([](const auto& entry) {
             return std::pair(std::string_view(entry->file.path), entry->file.content_offset);
           }) |
           std::ranges::to<std::set>();
  };
  return std::ranges::includes(identities(whole), identities(part));
}

}  // namespace

iceberg::ScanPlan SnapshotDifference::plan(iceberg::ScanRequest request) {
  if (request.snapshot == other_) return {};
  iceberg::ScanPlan own = iceberg::plan_scan(storage_, metadata_, request);
  if (own.files.empty()) return own;
  request.snapshot = other_;
  const iceberg::ScanPlan others = iceberg::plan_scan(storage_, metadata_, request);
  std::unordered_map<std::string_view, const iceberg::ScanFile*> by_path;
  for (const iceberg::ScanFile& file : others.files) by_path.emplace(file.data.file.path, &file);
  std::erase_if(own.files, [&](const iceberg::ScanFile& file) {
    const auto shared = by_path.find(file.data.file.path);
    return shared != by_path.end() && !has_rows_beyond(file, *shared->second);
  });
  return own;
}

const iceberg::RowSet* SnapshotDifference::rows_of_shared(const iceberg::ScanFile& file) {
  const std::scoped_lock lock(mutex_);
  const auto found = shared_rows_.find(file.data.file.path);
  return found == shared_rows_.end() ? nullptr : &found->second;
}

bool SnapshotDifference::has_rows_beyond(const iceberg::ScanFile& file, const iceberg::ScanFile& in_other) {
  if (has_all_deletes_of(file, in_other)) return false;
  if (const iceberg::RowSet* known = rows_of_shared(file)) return !known->isEmpty();
  iceberg::RowSet rows = deleted_rows_.of(in_other) - deleted_rows_.of(file);
  const std::scoped_lock lock(mutex_);
  return !shared_rows_.emplace(file.data.file.path, std::move(rows)).first->second.isEmpty();
}

}  // namespace tarn::table
