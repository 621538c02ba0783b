#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "merge/claim.h"
#include "merge/key_segment.h"
#include "merge/row_marks.h"

namespace tarn::merge {

/// What a merge does, as marks on the rows of its three FileSets.
struct Verdict {
  RowMarks upserts;             // bronze rows that go to silver
  RowMarks deletes;             // bronze rows that leave a tombstone
  RowMarks removed_rows;        // of silver
  RowMarks removed_tombstones;  // of the side table
};

struct KeyCounts {
  int64_t gone = 0;            // had a row, and no longer do
  int64_t outdated = 0;        // all their changes are older than what was stored
  int64_t late = 0;            // were left to be replayed from bronze
  int64_t unfilled_cells = 0;  // were unchanged, with no row before them
  int64_t doubtful = 0;        // kept a snapshot row over a change that may have committed after it
  bool is_undecided = false;   // positions alone do not settle some key

  void operator+=(const KeyCounts& other) {
    gone += other.gone;
    outdated += other.outdated;
    late += other.late;
    doubtful += other.doubtful;
    is_undecided |= other.is_undecided;
    unfilled_cells += other.unfilled_cells;
  }
};

/// Decides the keys of one bucket. It holds one claim for each changed key, however many changes there are.
class Contest {
 public:
  Contest(Verdict& verdict, std::string_view last_snapshot) : verdict_(verdict), last_snapshot_(last_snapshot) {}

  /// Takes packed claims. All the changes come before any stored row or tombstone.
  void enter(std::string_view claims);

  /// The changed keys, in the order of their hashes. They are good until the next enter().
  std::vector<KeyProbe> changed_keys() const;

  /// Marks the changes that won, unless they are from before the position of the last truncate. Truncated rows
  /// count as gone beforehand, so a key that has a row again counts as minus one.
  KeyCounts declare_winners(std::string_view floor);

 private:
  struct Key {
    uint64_t hash;
    size_t best : 62;  // its offset in `claims_`
    size_t had_row : 1;
    size_t had_truncated_row : 1;
  };

  void enter(const Claim& claim);
  uint32_t& slot_of(const Claim& claim);
  void grow();
  void remove(const Claim& loser, Key& key);

  Verdict& verdict_;
  std::string_view last_snapshot_;
  bool is_undecided_ = false;
  std::string claims_;
  std::vector<Key> keys_;
  std::vector<uint32_t> slots_ = std::vector<uint32_t>(4096);  // 1 + an index of `keys_`; 0 if free
};

}  // namespace tarn::merge
