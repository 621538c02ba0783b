#include "table/commit_evidence.h"

#include <algorithm>
#include <string>
#include <variant>

namespace tarn::table {
namespace {

Evidence evidence_of_snapshot(const iceberg::TableMetadata& now, iceberg::SnapshotId id,
                              const std::set<int64_t>& sequence_numbers) {
  const auto is_ours_or_its_child = [&](const iceberg::Snapshot& other) {
    return other.id == id || other.parent_id == id;
  };
  if (std::ranges::any_of(now.snapshots, is_ours_or_its_child)) return Evidence::kLanded;
  const auto is_free_or_anothers = [&](int64_t number) {
    return number > now.last_sequence_number ||
           std::ranges::contains(now.snapshots, number, &iceberg::Snapshot::sequence_number);
  };
  return std::ranges::all_of(sequence_numbers, is_free_or_anothers) ? Evidence::kNotLanded : Evidence::kErased;
}

std::set<std::string> touched_properties(const DraftChanges& changes) {
  std::set<std::string> keys;
  for (const iceberg::TableUpdate& update : changes.definition) {
    if (const auto* removal = std::get_if<iceberg::RemoveProperties>(&update)) keys.insert_range(removal->keys);
    if (const auto* setting = std::get_if<iceberg::SetProperties>(&update)) {
      for (const auto& [key, value] : setting->properties) keys.insert(key);
    }
  }
  return keys;
}

bool has_definition_of(const TableDraft& draft, const iceberg::TableMetadata& now) {
  const iceberg::TableMetadata& wanted = draft.metadata();
  const bool same_shape =
      now.schema() == wanted.schema() && now.spec() == wanted.spec() && now.sort_order() == wanted.sort_order();
  const auto same_ref = [&](const std::string& name) { return find_ref(now, name) == find_ref(wanted, name); };
  const auto same_property = [&](const std::string& key) {
    const auto found = now.properties.find(key);
    if (!wanted.properties.contains(key)) return found == now.properties.end();
    return found != now.properties.end() && found->second == wanted.properties.at(key);
  };
  const auto is_gone = [&](iceberg::SnapshotId id) { return now.snapshot(id) == nullptr; };
  return now.format_version >= wanted.format_version && (!draft.changes().reshapes || same_shape) &&
         std::ranges::all_of(draft.changes().expired, is_gone) && std::ranges::all_of(draft.changes().refs, same_ref) &&
         std::ranges::all_of(touched_properties(draft.changes()), same_property);
}

}  // namespace

Evidence find_evidence(const TableDraft& draft, const std::optional<catalog::Table>& current,
                       iceberg::SnapshotId snapshot_id, const std::set<int64_t>& sequence_numbers) {
  const bool is_our_table = current && current->metadata->uuid == draft.metadata().uuid;
  if (!draft.base()) return is_our_table ? Evidence::kLanded : Evidence::kNotLanded;
  if (!is_our_table) return Evidence::kErased;
  if (draft.makes_snapshot()) return evidence_of_snapshot(*current->metadata, snapshot_id, sequence_numbers);
  return has_definition_of(draft, *current->metadata) ? Evidence::kSameEffect : Evidence::kNoEffect;
}

}  // namespace tarn::table
