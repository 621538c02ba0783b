#include "table/rewrites.h"

#include <algorithm>
#include <string>
#include <utility>

namespace tarn::table {
namespace {

constexpr std::string_view kSameRowsKey = "tarn.same-rows-as";
constexpr std::string_view kSameRowsSinceKey = "tarn.same-rows-since-ms";

}  // namespace

iceberg::SnapshotId rows_version(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot) {
  const iceberg::Snapshot* at = &snapshot;
  // Counted, because corrupt metadata may hold a cycle of parents.
  for (size_t steps = 0; is_rewrite(*at) && at->parent_id && steps < metadata.snapshots.size(); ++steps) {
    if (const auto recorded = at->summary_count(kSameRowsKey)) return iceberg::SnapshotId{*recorded};
    const iceberg::Snapshot* parent = metadata.parent_of(*at);
    if (parent == nullptr) return *at->parent_id;
    at = parent;
  }
  return at->id;
}

const iceberg::Snapshot* last_change(const iceberg::TableMetadata& metadata, const iceberg::Snapshot* snapshot) {
  return snapshot != nullptr ? metadata.snapshot(rows_version(metadata, *snapshot)) : nullptr;
}

int64_t rows_changed_at_ms(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot) {
  const iceberg::Snapshot* at = &snapshot;
  for (size_t steps = 0; is_rewrite(*at) && steps < metadata.snapshots.size(); ++steps) {
    if (const auto recorded = at->summary_count(kSameRowsSinceKey)) return *recorded;
    const iceberg::Snapshot* parent = metadata.parent_of(*at);
    if (parent == nullptr) break;
    at = parent;
  }
  return at->timestamp_ms;
}

void record_same_rows(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& parent,
                      iceberg::Properties& summary) {
  summary.insert_or_assign(std::string(kSameRowsKey),
                           std::to_string(std::to_underlying(rows_version(metadata, parent))));
  summary.insert_or_assign(std::string(kSameRowsSinceKey), std::to_string(rows_changed_at_ms(metadata, parent)));
}

std::optional<std::vector<const iceberg::Snapshot*>> snapshots_after(const iceberg::TableMetadata& metadata,
                                                                     iceberg::SnapshotId from,
                                                                     const iceberg::Snapshot& to) {
  std::vector<const iceberg::Snapshot*> way;
  if (to.id == from) return way;
  for (const auto* at = &to; at != nullptr && way.size() < metadata.snapshots.size(); at = metadata.parent_of(*at)) {
    way.push_back(at);
    if (at->parent_id != from) continue;
    std::ranges::reverse(way);
    return way;
  }
  return std::nullopt;
}

const iceberg::Snapshot* last_with_same_rows(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& from,
                                             const iceberg::Snapshot& to) {
  const iceberg::Snapshot* last = &from;
  const iceberg::SnapshotId version = rows_version(metadata, from);
  for (const iceberg::Snapshot& snapshot : metadata.snapshots) {
    const bool is_between =
        snapshot.sequence_number > last->sequence_number && snapshot.sequence_number <= to.sequence_number;
    if (is_between && is_rewrite(snapshot) && rows_version(metadata, snapshot) == version) last = &snapshot;
  }
  return last;
}

std::pair<const iceberg::Snapshot*, const iceberg::Snapshot*> without_rewrites_at_ends(
    const iceberg::TableMetadata& metadata, const iceberg::Snapshot* from, const iceberg::Snapshot* to,
    const iceberg::Schema& schema) {
  if (from == nullptr || to == nullptr) return {from, to};
  if (rows_version(metadata, *from) == rows_version(metadata, *to)) return {to, to};
  const auto if_fit = [&](const iceberg::Snapshot* stand_in, const iceberg::Snapshot* own) {
    return stand_in != nullptr && metadata.schema_of(*stand_in).fields == schema.fields ? stand_in : own;
  };
  return {if_fit(last_with_same_rows(metadata, *from, *to), from), if_fit(last_change(metadata, to), to)};
}

}  // namespace tarn::table
