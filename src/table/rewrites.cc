#include "table/rewrites.h"

#include <algorithm>
#include <string>
#include <utility>

namespace tarn::table {
namespace {

constexpr std::string_view kSameRowsKey = "tarn.same-rows-as";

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

void record_same_rows(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& parent,
                      iceberg::Properties& summary) {
  summary.insert_or_assign(std::string(kSameRowsKey),
                           std::to_string(std::to_underlying(rows_version(metadata, parent))));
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

}  // namespace tarn::table
