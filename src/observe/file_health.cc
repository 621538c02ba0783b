#include "observe/file_health.h"

#include <algorithm>
#include <chrono>

#include "iceberg/scan_plan.h"
#include "table/rewrites.h"
#include "table/table_size.h"

namespace tarn::observe {
namespace {

/// Whether `main` still has every data file that it had at this sequence number. False if that cannot be told.
bool keeps_files_of(const iceberg::TableMetadata& metadata, int64_t sequence_number) {
  const iceberg::Snapshot* at = metadata.head();
  for (size_t steps = 0; at != nullptr && steps < metadata.snapshots.size(); ++steps, at = metadata.parent_of(*at)) {
    if (at->sequence_number <= sequence_number) return at->sequence_number == sequence_number;
    if (at->summary_count("deleted-data-files").value_or(0) > 0) return false;
  }
  return false;
}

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
    if (keeps_files_of(metadata, earlier.sequence_number)) {
      return earlier.small_files +
             small_in(iceberg::plan_scan(
                 storage, metadata, {.snapshot = metadata.head(), .after_sequence_number = earlier.sequence_number}));
    }
  }
  return small_in(iceberg::plan_scan(storage, metadata, {.snapshot = metadata.head()}));
}

/// Of the counts of this age, only the last of each such span is kept.
std::chrono::microseconds thinning_span(std::chrono::microseconds age) {
  using std::chrono::days;
  if (age < std::chrono::hours(1)) return std::chrono::minutes(10);
  if (age < days(1)) return std::chrono::hours(3);
  if (age < days(14)) return days(1);
  return age < days(90) ? days(7) : std::chrono::microseconds::max();
}

}  // namespace

void note_file_counts(std::vector<FileCount>& counts, const FileHealth& files, int64_t now_micros) {
  const FileCount last = counts.empty() ? FileCount() : counts.back();
  if (last.data_files == files.data_files && last.small_files == files.small_files) return;
  counts.push_back({std::max(now_micros, last.at), files.data_files, files.small_files});
  std::vector<FileCount> kept;
  for (const FileCount& count : counts) {
    const int64_t span = thinning_span(std::chrono::microseconds(now_micros - count.at)).count();
    if (!kept.empty() && kept.back().at / span == count.at / span) kept.pop_back();
    kept.push_back(count);
  }
  counts = std::move(kept);
}

FileHealth measure_files(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileHealth& earlier) {
  const iceberg::Snapshot* head = metadata.head();
  if (head == nullptr) return {};
  FileHealth now{.sequence_number = head->sequence_number,
                 .committed_at = table::rows_changed_at_ms(metadata, *head) * 1000,
                 .rows = summarized_rows(metadata),
                 .deleted_rows = head->summary_count("total-position-deletes").value_or(0),
                 .bytes = head->summary_count("total-files-size").value_or(0),
                 .data_files = head->summary_count("total-data-files").value_or(0),
                 .delete_files = head->summary_count("total-delete-files").value_or(0),
                 .small_below_bytes = table::small_file_bytes(metadata)};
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
