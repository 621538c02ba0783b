#pragma once

#include <span>
#include <string_view>

#include "decode/position.h"
#include "merge/change_survey.h"
#include "merge/entry.h"

// A Postgres transaction that was open during a snapshot is logged before it and commits after it. Its position shows
// that by the commit before its own, but a connector's first transaction has none. That one is placed here, from what
// else its key has had.

namespace tarn::merge {

/// Whether a change was logged before a snapshot row, and does not say that it committed before it too.
inline bool may_follow_snapshot(std::string_view change, std::string_view snapshot) {
  using enum decode::CommitMark;
  if (decode::commit_mark_of(snapshot) != kBeforeFirst) return false;
  const decode::CommitMark mark = decode::commit_mark_of(change);
  return (mark == kFirst || mark == kUnstated) && change < snapshot;
}

/// Whether it takes a key's other changes to say which of these two positions of it counts.
inline bool may_be_out_of_order(std::string_view one, std::string_view other, std::string_view last_snapshot) {
  using enum decode::CommitMark;
  return (decode::commit_mark_of(one) == kFirst) != (decode::commit_mark_of(other) == kFirst) && one <= last_snapshot &&
         other <= last_snapshot;
}

// The steps of these are one key's, by position.

/// Whether a stored row is among them, and cannot stand for the changes that led to it.
bool needs_earlier_steps(std::span<Entry* const> steps, std::string_view last_snapshot);

/// Moves a first transaction's changes past the snapshot row that comes next, unless they belong to an earlier start of
/// the connector: they follow that one's snapshot, or they inserted the row, or a truncate came between.
void place_first_transactions(std::span<Entry*> steps, std::span<const Truncate> truncates);

/// Whether the last is a snapshot row, though the change before it may have been the later.
bool ends_in_doubt(std::span<Entry* const> steps);

}  // namespace tarn::merge
