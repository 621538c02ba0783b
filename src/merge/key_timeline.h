#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "merge/change_survey.h"
#include "merge/entry.h"

namespace tarn::merge {

/// A row that history should have.
struct Version {
  const Entry* row;  // the last change that altered it, or the stored version itself
  int64_t valid_from;
  int64_t valid_to = kAbsent;
  int64_t row_id = kAbsent;
};

/// Whether both have no row, or rows that agree in all that their entries hold.
bool same_values(const Entry& left, const Entry& right);
bool same_cells(std::span<const CellRef> left, std::span<const CellRef> right);

/// Fills the unchanged cells that key changes move. `steps` are those of all keys of a KeyLinks group, key after key
/// and each key's in the order they apply. An insert, or a key without a row, takes them from the row that is deleted
/// at the same position, unless several keys are.
void follow_key_changes(std::span<Entry* const> steps, std::span<const Truncate> truncates);

/// Applies one key's changes and the table's truncates in the order of the log. It does no I/O, and is used for one key
/// after another.
class KeyTimeline {
 public:
  /// `truncates` must outlive it. The first `tracked_cells` of an entry's cells can open a version.
  KeyTimeline(std::span<const Truncate> truncates, bool keeps_versions, size_t tracked_cells)
      : truncates_(truncates), keeps_versions_(keeps_versions), tracked_cells_(tracked_cells) {}

  /// `steps` are changes, and perhaps the stored row or tombstone, in order; there is at least one. Their unchanged
  /// cells are filled in. `open_version` is the stored one to go on from, or null.
  void replay(std::span<Entry* const> steps, const Entry* open_version);

  /// The step that stands at the end. Null if a truncate follows it.
  const Entry* last() const { return last_; }
  /// Oldest first.
  std::span<const Version> versions() const { return versions_; }
  /// Over all keys: the unchanged cells of new changes that had no row before them.
  int64_t unfilled_cells() const { return unfilled_cells_; }

 private:
  void apply_position(std::span<Entry* const> steps);
  void carry_into(Entry& change);
  void record(const Entry& change);
  void close_version(int64_t time);

  std::span<const Truncate> truncates_;
  bool keeps_versions_;
  size_t tracked_cells_;
  const Entry* last_ = nullptr;
  std::vector<Version> versions_;
  int64_t unfilled_cells_ = 0;
};

}  // namespace tarn::merge
