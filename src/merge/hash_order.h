#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <vector>

namespace tarn::merge {

/// Which of `count` equal stretches of all hashes has this one.
inline size_t stretch_of(uint64_t hash, size_t count) { return __uint128_t{hash} * count >> 64; }

/// Sorts in linear time where the hashes are spread evenly between the least and the greatest. `less` orders by hash
/// first.
template <typename Item>
void sort_by_hash(std::vector<Item>& items, const auto& hash_of, const auto& less) {
  if (items.size() < 2) return;
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (const Item& item : items) {
    least = std::min(least, hash_of(item));
    most = std::max(most, hash_of(item));
  }
  const int shared_bits = std::countl_zero((most - least) | 1);
  const auto slot_of = [&](const Item& item) {
    return stretch_of((hash_of(item) - least) << shared_bits, items.size());
  };
  std::vector<size_t> ends(items.size() + 1);
  for (const Item& item : items) ++ends[slot_of(item) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Item> sorted(items.size());
  for (const Item& item : items) sorted[ends[slot_of(item)]++] = item;
  for (size_t slot = 0, begin = 0; slot < items.size(); begin = ends[slot++]) {
    if (ends[slot] - begin > 1) std::sort(sorted.begin() + begin, sorted.begin() + ends[slot], less);
  }
  items = std::move(sorted);
}

/// For items with a member `hash`.
template <typename Item>
void sort_by_hash(std::vector<Item>& items) {
  sort_by_hash(
      items, [](const Item& item) { return item.hash; },
      [](const Item& left, const Item& right) { return left.hash < right.hash; });
}

}  // namespace tarn::merge
