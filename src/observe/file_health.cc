#include "observe/file_health.h"

#include <algorithm>

#include "iceberg/scan_plan.h"
#include "table/write_settings.h"

namespace tarn::observe {
namespace {

int64_t count_small_files(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileHealth& now,
                          const FileHealth& earlier) {
  if (now.bytes < now.small_below_bytes) return now.data_files;
  const auto small_in = [&](const iceberg::ScanPlan& plan) {
    return std::ranges::count_if(plan.files,
                                 [&](const auto& file) { return file.data.file.size_bytes < now.small_below_bytes; });
  };
  if (earlier.small_below_bytes == now.small_below_bytes) {
    if (earlier.sequence_number == now.sequence_number && earlier.committed_at == now.committed_at) {
      return earlier.small_files;
    }
    const auto added = iceberg::plan_scan(
        storage, metadata, {.snapshot = metadata.head(), .after_sequence_number = earlier.sequence_number});
    if (std::ssize(added.files) == now.data_files) return small_in(added);
    if (std::ssize(added.files) + earlier.data_files == now.data_files) return small_in(added) + earlier.small_files;
  }
  return small_in(iceberg::plan_scan(storage, metadata, {.snapshot = metadata.head()}));
}

}  // namespace

FileHealth measure_files(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileHealth& earlier) {
  const iceberg::Snapshot* head = metadata.head();
  if (head == nullptr) return {};
  FileHealth now{.sequence_number = head->sequence_number,
                 .committed_at = head->timestamp_ms * 1000,
                 .rows = summarized_rows(metadata),
                 .bytes = head->summary_count("total-files-size").value_or(0),
                 .data_files = head->summary_count("total-data-files").value_or(0),
                 .delete_files = head->summary_count("total-delete-files").value_or(0),
                 .small_below_bytes = table::write_settings_of(metadata).target_file_size_bytes / 4};
  now.small_files = count_small_files(storage, metadata, now, earlier);
  return now;
}

int64_t summarized_rows(const iceberg::TableMetadata& metadata) {
  const iceberg::Snapshot* head = metadata.head();
  if (head == nullptr) return 0;
  return std::max<int64_t>(
      head->summary_count("total-records").value_or(0) - head->summary_count("total-position-deletes").value_or(0), 0);
}

}  // namespace tarn::observe
