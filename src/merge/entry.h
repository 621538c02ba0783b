#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "merge/cell_store.h"

namespace tarn::merge {

/// A time or a row id that is null.
constexpr int64_t kAbsent = std::numeric_limits<int64_t>::min();

enum class EntryKind : uint8_t {
  kLateKey,    // says only that its key is to be replayed from all of bronze
  kVersion,    // in history
  kRow,        // in silver
  kTombstone,  // in its side table
  kUpsert,     // this and the next: in bronze
  kDelete,
};

/// What a replay knows of one row of any of its tables. The views are into the bytes that it was unpacked from.
struct Entry {
  uint64_t hash = 0;    // of the key
  int64_t ordinal = 0;  // in its FileSet
  EntryKind kind = EntryKind::kLateKey;
  bool is_new = false;  // a change that has not been merged before
  bool is_insert = false;
  bool follows_old_key = false;  // a key change has filled its unchanged cells; never packed
  std::string_view key;
  std::string_view position;
  // Only for history: the Digests of its tracked and its other cells, apart from those in `cells`.
  std::string_view tracked;
  std::string_view untracked;
  std::span<CellRef> cells;
  int64_t time = kAbsent;  // when a change happened, or a version began
  int64_t valid_to = kAbsent;
  int64_t row_id = kAbsent;

  bool is_change() const { return kind >= EntryKind::kUpsert; }
  bool has_row() const { return kind != EntryKind::kTombstone && kind != EntryKind::kDelete; }

  void pack_into(std::string& bytes) const;
  /// Takes one entry off the front of `packed`, whose bytes change when `cells` do.
  static Entry unpack_from(std::span<char>& packed);
};

}  // namespace tarn::merge
