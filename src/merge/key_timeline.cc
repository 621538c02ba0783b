#include "merge/key_timeline.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <unordered_map>
#include <utility>

namespace tarn::merge {
namespace {

void fill_unchanged_cells(Entry& change, const Entry& row) {
  for (size_t i = 0; i < change.cells.size(); ++i) {
    CellRef& cell = change.cells[i];
    if (!cell.is_unchanged) continue;
    cell = row.cells[i];
    cell.is_unchanged = true;
  }
}

/// The first delete among the steps at one position. Null if there is none, or if they delete several keys.
const Entry* sole_delete(std::span<Entry* const> steps) {
  const Entry* first = nullptr;
  for (const Entry* step : steps) {
    if (step->kind != EntryKind::kDelete) continue;
    if (first == nullptr) first = step;
    if (step->key != first->key) return nullptr;
  }
  return first;
}

/// The steps of several keys by position. One that its key applies after a higher position stays behind that.
std::vector<Entry*> interleaved(std::span<Entry* const> steps) {
  std::vector<std::pair<std::string_view, Entry*>> placed;
  for (Entry* step : steps) {
    const bool is_first = placed.empty() || placed.back().second->key != step->key;
    placed.emplace_back(is_first ? step->position : std::max(step->position, placed.back().first), step);
  }
  std::ranges::sort(placed, {}, [](const auto& one) {
    const auto& [place, step] = one;
    return std::tuple(place, step->position != place, step->position, step->is_change(), step->ordinal);
  });
  return std::views::values(placed) | std::ranges::to<std::vector>();
}

}  // namespace

void follow_key_changes(std::span<Entry* const> steps, std::span<const Truncate> truncates) {
  std::vector<Entry*> in_order = interleaved(steps);
  std::unordered_map<std::string_view, const Entry*> last_steps;
  const auto row_before = [&](const Entry& step) -> const Entry* {
    const Entry* last = last_steps[step.key];
    if (last == nullptr || !last->has_row()) return nullptr;
    const Truncate* truncate = truncate_after(truncates, last->position);
    return truncate != nullptr && truncate->position <= step.position ? nullptr : last;
  };
  const auto same_position = [](const Entry* left, const Entry* right) { return left->position == right->position; };
  for (const std::span<Entry*> at_position : std::views::chunk_by(in_order, same_position)) {
    // The old key goes first, since its delete may have arrived after the new key's row.
    const Entry* old_key_delete = sole_delete(at_position);
    const auto is_old_key = [&](const Entry* step) {
      return old_key_delete != nullptr && step->key == old_key_delete->key;
    };
    std::ranges::stable_partition(at_position, is_old_key);
    const Entry* old_row = nullptr;
    for (Entry* step : at_position) {
      const Entry* row = row_before(*step);
      if (step == old_key_delete) old_row = row;
      step->follows_old_key = (row == nullptr || step->is_insert) && old_row != nullptr && !is_old_key(step);
      if (step->follows_old_key) row = old_row;
      if (row != nullptr) fill_unchanged_cells(*step, *row);
      last_steps[step->key] = step;
    }
  }
}

bool same_cells(std::span<const CellRef> left, std::span<const CellRef> right) {
  return std::ranges::equal(left, right,
                            [](const CellRef& one, const CellRef& other) { return one.digest == other.digest; });
}

bool same_values(const Entry& left, const Entry& right) {
  return left.has_row() == right.has_row() && left.tracked == right.tracked && left.untracked == right.untracked &&
         same_cells(left.cells, right.cells);
}

void KeyTimeline::replay(std::span<Entry* const> steps, const Entry* open_version) {
  last_ = nullptr;
  versions_.clear();
  if (open_version != nullptr) versions_.push_back({open_version, open_version->time, kAbsent, open_version->row_id});

  while (!steps.empty()) {
    const std::string_view position = steps[0]->position;
    size_t count = 1;
    while (count < steps.size() && steps[count]->position == position) ++count;
    apply_position(steps.first(count));
    steps = steps.subspan(count);

    const Truncate* truncate = truncate_after(truncates_, position);
    if (truncate == nullptr || (!steps.empty() && steps[0]->position < truncate->position)) continue;
    last_ = nullptr;
    // With changes at the truncate's own position, as in a full extract, it is their outcome that history gets.
    if (steps.empty() || steps[0]->position != truncate->position) close_version(truncate->time);
  }
}

void KeyTimeline::apply_position(std::span<Entry* const> steps) {
  const Entry* outcome = nullptr;  // of a change and its repeats, the first
  for (Entry* step : steps) {
    if (step->is_change()) {
      carry_into(*step);
      if (keeps_versions_ && (outcome == nullptr || !same_values(*outcome, *step))) outcome = step;
    }
    last_ = step;
  }
  if (outcome != nullptr) record(*outcome);
}

void KeyTimeline::carry_into(Entry& change) {
  if (change.follows_old_key) return;
  if (last_ != nullptr && last_->has_row()) {
    fill_unchanged_cells(change, *last_);
  } else if (change.is_new) {
    unfilled_cells_ += std::ranges::count_if(change.cells, [](const CellRef& cell) { return cell.is_unchanged; });
  }
}

void KeyTimeline::record(const Entry& change) {
  if (change.has_row() && !versions_.empty() && versions_.back().valid_to == kAbsent) {
    const Entry*& current = versions_.back().row;
    if (current->tracked == change.tracked &&
        same_cells(current->cells.first(tracked_cells_), change.cells.first(tracked_cells_))) {
      if (!same_values(*current, change)) current = &change;
      return;
    }
  }
  close_version(change.time);
  if (change.has_row()) versions_.push_back({&change, change.time});
}

void KeyTimeline::close_version(int64_t time) {
  if (!versions_.empty() && versions_.back().valid_to == kAbsent) versions_.back().valid_to = time;
}

}  // namespace tarn::merge
