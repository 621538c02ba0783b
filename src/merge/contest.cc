#include "merge/contest.h"

#include "merge/hash_order.h"
#include "merge/open_transaction.h"

namespace tarn::merge {

void Contest::enter(std::string_view claims) {
  while (!claims.empty()) {
    const Claim claim(claims.data());
    enter(claim);
    claims.remove_prefix(claim.bytes().size());
  }
}

void Contest::enter(const Claim& claim) {
  uint32_t& slot = slot_of(claim);
  if (slot == 0) {
    if (!claim.is_change()) return;  // a false hit of the key filter
    keys_.push_back({claim.hash(), claims_.size(), 0, 0});
    claims_ += claim.bytes();
    slot = static_cast<uint32_t>(keys_.size());
    if (keys_.size() * 3 > slots_.size()) grow();
    return;
  }
  Key& key = keys_[slot - 1];
  if (claim.kind() == ClaimKind::kTruncatedRow) {
    key.had_truncated_row = 1;
    return;
  }
  const Claim best(claims_.data() + key.best);
  is_undecided_ |= may_be_out_of_order(claim.position(), best.position(), last_snapshot_) ||
                   (claim.is_change() && may_follow_snapshot(claim.position(), best.position())) ||
                   (best.is_change() && may_follow_snapshot(best.position(), claim.position()));
  if (!claim.beats(best)) {
    remove(claim, key);
    return;
  }
  remove(best, key);
  if (claim.bytes().size() <= best.bytes().size()) {
    claim.bytes().copy(claims_.data() + key.best, claim.bytes().size());
  } else {
    key.best = claims_.size();
    claims_ += claim.bytes();
  }
}

uint32_t& Contest::slot_of(const Claim& claim) {
  for (size_t index = claim.hash();; ++index) {
    uint32_t& slot = slots_[index & (slots_.size() - 1)];
    if (slot == 0) return slot;
    const Key& key = keys_[slot - 1];
    if (key.hash == claim.hash() && Claim(claims_.data() + key.best).key() == claim.key()) return slot;
  }
}

void Contest::grow() {
  slots_.assign(slots_.size() * 4, 0);
  for (size_t i = 0; i < keys_.size(); ++i) {
    size_t index = keys_[i].hash;
    while (slots_[index & (slots_.size() - 1)] != 0) ++index;
    slots_[index & (slots_.size() - 1)] = static_cast<uint32_t>(i + 1);
  }
}

void Contest::remove(const Claim& loser, Key& key) {
  if (loser.kind() == ClaimKind::kTombstone) verdict_.removed_tombstones.mark(loser.ordinal());
  if (loser.kind() == ClaimKind::kRow) {
    verdict_.removed_rows.mark(loser.ordinal());
    key.had_row = 1;
  }
}

std::vector<KeyProbe> Contest::changed_keys() const {
  std::vector<KeyProbe> changed;
  changed.reserve(keys_.size());
  for (const Key& key : keys_) changed.push_back({key.hash, Claim(claims_.data() + key.best).key()});
  sort_by_hash(changed);
  return changed;
}

KeyCounts Contest::declare_winners(std::string_view floor) {
  KeyCounts counts{.is_undecided = is_undecided_};
  for (const Key& key : keys_) {
    const Claim best(claims_.data() + key.best);
    counts.outdated += best.is_change() ? 0 : 1;
    if (!best.is_change() || best.position() < floor) continue;
    const bool is_delete = best.kind() == ClaimKind::kDelete;
    (is_delete ? verdict_.deletes : verdict_.upserts).mark(best.ordinal());
    counts.gone += is_delete ? int{key.had_row} : -int{key.had_truncated_row};
  }
  return counts;
}

}  // namespace tarn::merge
