#include <algorithm>
#include <limits>
#include <ranges>
#include <string_view>

#include "iceberg/properties.h"
#include "maintain/expiry.h"

namespace tarn::maintain {
namespace {

constexpr std::chrono::milliseconds kDefaultSnapshotAge = std::chrono::days(14);
constexpr int64_t kUnlimited = std::numeric_limits<int64_t>::max();

/// How much of one line of snapshots stays.
struct KeepRule {
  int64_t min_count = 1;
  int64_t max_count = kUnlimited;
  int64_t max_age_ms = kUnlimited;

  /// Whatever a writer's clock said, no snapshot is younger than 0.
  bool keeps(int64_t newer_ones, int64_t age_ms) const {
    return newer_ones < min_count || (newer_ones < max_count && std::max<int64_t>(age_ms, 0) < max_age_ms);
  }
};

KeepRule table_keep_rule(const iceberg::TableMetadata& metadata, const ExpiryRequest& request) {
  KeepRule rule{.max_count = request.max_snapshots.value_or(kUnlimited),
                .max_age_ms = (request.older_than ? *request.older_than : max_snapshot_age(metadata)).count()};
  if (!request.overrides_table_settings) {
    rule.min_count = iceberg::number_property(metadata.properties, "history.expire.min-snapshots-to-keep", 1);
  }
  return rule;
}

KeepRule branch_keep_rule(KeepRule rule, const iceberg::SnapshotRef& branch) {
  if (branch.min_snapshots_to_keep) rule.min_count = *branch.min_snapshots_to_keep;
  if (branch.max_snapshot_age_ms) {
    rule.max_age_ms = *branch.max_snapshot_age_ms;
    rule.max_count = kUnlimited;
  }
  return rule;
}

bool is_lasting_ref(std::string_view name) {
  return name == iceberg::kMainBranch || name == table::kHeldBranch || name == table::kCheckpointBranch;
}

}  // namespace

std::chrono::milliseconds max_snapshot_age(const iceberg::TableMetadata& metadata) {
  return std::chrono::milliseconds(
      iceberg::number_property(metadata.properties, kMaxSnapshotAgeProperty, kDefaultSnapshotAge.count()));
}

bool may_remove_files(const iceberg::TableMetadata& metadata) {
  return iceberg::flag_property(metadata.properties, "gc.enabled", true);
}

Expired choose_expired(const iceberg::TableMetadata& metadata, const ExpiryRequest& request, int64_t now_ms) {
  Expired expired;
  if (!may_remove_files(metadata)) return expired;
  const auto age_ms = [&](const iceberg::Snapshot& snapshot) {
    return now_ms - std::max<int64_t>(snapshot.timestamp_ms, 0);
  };
  const KeepRule table_rule = table_keep_rule(metadata, request);
  const int64_t max_ref_age_ms =
      iceberg::number_property(metadata.properties, "history.expire.max-ref-age-ms", kUnlimited);

  std::set<iceberg::SnapshotId> kept = request.in_use;
  std::set<iceberg::SnapshotId> on_a_ref;
  for (const auto& [name, ref] : metadata.refs) {
    const iceberg::Snapshot* head = metadata.snapshot(ref.snapshot_id);
    if (!is_lasting_ref(name) && age_ms(*head) > ref.max_ref_age_ms.value_or(max_ref_age_ms)) {
      expired.refs.push_back(name);
      continue;
    }
    kept.insert(head->id);
    on_a_ref.insert(head->id);
    if (ref.is_tag) continue;
    const KeepRule rule = request.overrides_table_settings ? table_rule : branch_keep_rule(table_rule, ref);
    int64_t count = 1;
    bool keeps = true;
    for (const iceberg::Snapshot* child = head; const iceberg::Snapshot* at = metadata.parent_of(*child); child = at) {
      on_a_ref.insert(at->id);
      keeps = keeps && rule.keeps(count++, age_ms(request.counts_age_from_successor ? *child : *at));
      if (keeps) kept.insert(at->id);
    }
  }

  // Such as a snapshot that was rolled back, or held and then merged again.
  const KeepRule stray_rule{.min_count = 0, .max_count = table_rule.max_count, .max_age_ms = table_rule.max_age_ms};
  int64_t strays = 0;
  for (const iceberg::Snapshot& snapshot : metadata.snapshots | std::views::reverse) {
    const bool is_young_stray = !on_a_ref.contains(snapshot.id) && stray_rule.keeps(strays++, age_ms(snapshot));
    if (!is_young_stray && !kept.contains(snapshot.id)) expired.snapshots.push_back(snapshot.id);
  }
  std::ranges::reverse(expired.snapshots);
  return expired;
}

}  // namespace tarn::maintain
