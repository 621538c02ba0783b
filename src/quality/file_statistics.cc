#include "quality/file_statistics.h"

#include <algorithm>
#include <map>

#include "base/calendar.h"
#include "project/check_sql.h"

namespace tarn::quality {
namespace {

std::optional<double> units_per_second(iceberg::TypeKind kind) {
  using enum iceberg::TypeKind;
  if (kind == kDate) return static_cast<double>(kMicrosPerSecond) / kMicrosPerDay;
  if (kind == kTimestamp || kind == kTimestampTz) return kMicrosPerSecond;
  if (kind == kTimestampNs || kind == kTimestampTzNs) return kNanosPerSecond;
  return std::nullopt;
}

}  // namespace

FileStatistics::FileStatistics(io::Storage& storage, const iceberg::TableMetadata& metadata,
                               const iceberg::ScanRequest& request)
    : files_(iceberg::plan_scan(storage, metadata, request).files),
      deleted_(storage, metadata),
      live_rows_(files_.size()) {}

bool FileStatistics::needs_scan() const {
  const auto is_by_equality = [](const auto& entry) {
    return entry->file.content == iceberg::FileContent::kEqualityDeletes;
  };
  return std::ranges::any_of(files_,
                             [&](const auto& file) { return std::ranges::any_of(file.deletes, is_by_equality); });
}

int64_t FileStatistics::rows() {
  int64_t total = 0;
  for (size_t file = 0; file < files_.size(); ++file) total += live_rows(file);
  return total;
}

std::optional<int64_t> FileStatistics::nulls(const iceberg::Field& column) {
  if (column.type.is_nested()) return std::nullopt;
  int64_t total = 0;
  for (size_t index = 0; index < files_.size(); ++index) {
    const iceberg::DataFile& file = files_[index].data.file;
    const iceberg::ColumnStats* stats = file.stats(column.id);
    if (stats == nullptr || !stats->null_count) return std::nullopt;
    if (*stats->null_count == 0) continue;
    if (live_rows(index) != file.record_count) return std::nullopt;
    total += *stats->null_count;
  }
  return total;
}

std::optional<double> FileStatistics::extreme_number(const iceberg::Field& column, Extreme extreme) {
  using enum iceberg::TypeKind;
  const bool has_exact_bounds = column.type.kind == kInt || column.type.kind == kLong || column.type.kind == kDecimal;
  const auto value = has_exact_bounds ? extreme_value(column, extreme) : std::nullopt;
  return value ? project::parse_number(iceberg::format_value(column.type, *value)) : std::nullopt;
}

std::optional<double> FileStatistics::latest(const iceberg::Field& column) {
  const std::optional<double> units = units_per_second(column.type.kind);
  if (!units) return std::nullopt;
  const auto value = extreme_value(column, Extreme::kGreatest);
  return value ? std::optional(static_cast<double>(std::get<int64_t>(*value)) / *units) : std::nullopt;
}

std::optional<iceberg::Value> FileStatistics::extreme_value(const iceberg::Field& column, Extreme extreme) {
  std::map<iceberg::Value, std::vector<size_t>> files_by_bound;
  for (size_t index = 0; index < files_.size(); ++index) {
    const iceberg::DataFile& file = files_[index].data.file;
    const iceberg::ColumnStats* stats = file.stats(column.id);
    if (stats == nullptr) return std::nullopt;
    if (stats->null_count == file.record_count) continue;
    const auto& bound = extreme == Extreme::kLeast ? stats->lower_bound : stats->upper_bound;
    if (!bound) return std::nullopt;
    files_by_bound[iceberg::value_from_bytes(column.type, *bound)].push_back(index);
  }
  if (files_by_bound.empty()) return std::nullopt;
  const auto& [value, files] = extreme == Extreme::kLeast ? *files_by_bound.begin() : *files_by_bound.rbegin();
  // A deleted row may be the one that set a bound.
  const auto is_intact = [&](size_t file) { return live_rows(file) == files_[file].data.file.record_count; };
  return std::ranges::any_of(files, is_intact) ? std::optional(value) : std::nullopt;
}

int64_t FileStatistics::live_rows(size_t file) {
  std::optional<int64_t>& known = live_rows_[file];
  if (!known)
    known = files_[file].data.file.record_count - static_cast<int64_t>(deleted_.of(files_[file]).cardinality());
  return *known;
}

}  // namespace tarn::quality
