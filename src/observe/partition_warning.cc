#include "observe/partition_warning.h"

#include <algorithm>
#include <format>
#include <set>
#include <vector>

#include "base/units.h"
#include "project/project.h"
#include "table/rewrites.h"
#include "table/table_size.h"

namespace tarn::observe {
namespace {

using iceberg::TransformKind;

constexpr int64_t kVeryManyPartitions = 500;
/// A partition has little data if this many would fit in a small file: 4 MB each, by default.
constexpr int64_t kPartitionsInASmallFile = 16;
constexpr int32_t kSuggestedBuckets = 16;

/// As `partition_by` spells it.
std::string spell_term(const iceberg::Transform& transform, const std::string& column) {
  if (transform.kind == TransformKind::kIdentity) return column;
  if (transform.parameter == 0) return std::format("{}({})", to_string(transform), column);
  return std::format("{}({}, {})", transform.kind == TransformKind::kBucket ? "bucket" : "truncate",
                     transform.parameter, column);
}

std::optional<iceberg::Transform> coarser_transform(const iceberg::Transform& transform, const iceberg::Type& type,
                                                    int64_t values) {
  if (transform.kind == TransformKind::kHour) return iceberg::Transform{TransformKind::kDay};
  if (transform.kind == TransformKind::kDay) return iceberg::Transform{TransformKind::kMonth};
  if (transform.kind == TransformKind::kMonth) return iceberg::Transform{TransformKind::kYear};
  if (transform.kind == TransformKind::kYear || values <= kSuggestedBuckets) return std::nullopt;
  iceberg::Transform by_month{TransformKind::kMonth};
  if (transform.kind == TransformKind::kIdentity && by_month.accepts(type)) return by_month;
  const iceberg::Transform by_bucket{TransformKind::kBucket, kSuggestedBuckets};
  return by_bucket.accepts(type) ? std::optional(by_bucket) : std::nullopt;
}

/// Bronze's partitions are hours of ingestion, which nobody chooses.
bool has_chosen_spec(const catalog::Table& table) {
  return table.name.space != project::kBronze && table.name.space != project::kQuarantine &&
         !table.metadata->spec().is_unpartitioned();
}

}  // namespace

std::optional<std::string> partition_warning(const catalog::Table& table, const iceberg::ScanPlan& files) {
  if (!has_chosen_spec(table) || std::ssize(files.files) < kVeryManyPartitions) return std::nullopt;
  const iceberg::PartitionSpec& spec = table.metadata->spec();
  using Partitions = std::set<iceberg::PartitionValues, iceberg::PartitionLess>;
  Partitions partitions;
  int64_t bytes = 0;
  for (const iceberg::ScanFile& file : files.files) {
    if (file.data.file.spec_id != spec.id) continue;
    partitions.insert(file.data.file.partition);
    bytes += file.data.file.size_bytes;
  }
  const int64_t count = std::ssize(partitions);
  if (count < kVeryManyPartitions ||
      bytes / count >= table::small_file_bytes(*table.metadata) / kPartitionsInASmallFile) {
    return std::nullopt;
  }

  std::vector<Partitions> values(spec.fields.size());
  for (const iceberg::PartitionValues& partition : partitions) {
    for (size_t i = 0; i < std::min(values.size(), partition.size()); ++i) {
      values[i].insert(iceberg::PartitionValues{partition[i]});
    }
  }
  const auto most = std::ranges::max_element(values, {}, [](const Partitions& distinct) { return distinct.size(); });
  const iceberg::PartitionField& field = spec.fields[most - values.begin()];
  const iceberg::Field* column = table.metadata->find_field(field.source_id);
  if (column == nullptr) return std::nullopt;
  const auto coarser = coarser_transform(field.transform, column->type, std::ssize(*most));
  return std::format(
      "{} has {} of {} on average, which compaction cannot join: `{}` has {}. In `partition_by`, {}; `sort_by` also "
      "lets a filter skip files",
      table.name.full(), format_count(count, "partition"), format_byte_size(bytes / count),
      spell_term(field.transform, column->name), format_count(std::ssize(*most), "value"),
      coarser ? std::format("use `{}` instead", spell_term(*coarser, column->name)) : "leave it out");
}

std::optional<std::string> partition_warning_for_batch(io::Storage& storage, const catalog::Table& table) {
  const iceberg::TableMetadata& metadata = *table.metadata;
  const iceberg::Snapshot* change = table::last_change(metadata, metadata.head());
  if (change == nullptr || !has_chosen_spec(table) ||
      change->summary_count("added-data-files").value_or(0) < kVeryManyPartitions) {
    return std::nullopt;
  }
  // A batch may be spread thinly over partitions that are large.
  return partition_warning(table, iceberg::plan_scan(storage, metadata, {.snapshot = metadata.head()}));
}

}  // namespace tarn::observe
