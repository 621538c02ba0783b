#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "merge/entry.h"
#include "merge/exchange.h"

namespace tarn::merge {

using HashAndEntry = std::pair<uint64_t, Entry*>;
/// One key's, by position. At one position, what is stored comes first, and changes in their order of arrival.
using KeyEntries = std::span<const HashAndEntry>;

/// Holds the entries of one bucket of an Exchange after another.
class EntryBucket {
 public:
  /// Drains the bucket. The entries are good until the next one is read.
  template <typename Visit>
  void for_each_key(Exchange& exchange, size_t bucket, const Visit& visit) {
    packed_.clear();
    exchange.drain(bucket, [&](std::string_view entries) { packed_ += entries; });
    entries_.clear();
    for (std::span<char> rest = packed_; !rest.empty();) entries_.push_back(Entry::unpack_from(rest));
    sort_entries();
    for (size_t begin = 0, end = 0; begin < order_.size(); begin = end) {
      const auto [hash, first] = order_[begin];
      while (end < order_.size() && order_[end].first == hash && order_[end].second->key == first->key) ++end;
      visit(KeyEntries(order_).subspan(begin, end - begin));
    }
  }

 private:
  void sort_entries() {
    order_.clear();
    for (Entry& entry : entries_) order_.emplace_back(entry.hash, &entry);
    const auto hash_of = [](const HashAndEntry& one) { return one.first; };
    sort_by_hash(order_, hash_of, [](const HashAndEntry& left, const HashAndEntry& right) {
      if (left.first != right.first) return left.first < right.first;
      const auto place = [](const Entry& entry) {
        return std::tuple(entry.key, entry.position, entry.is_change(), entry.is_new, entry.ordinal);
      };
      return place(*left.second) < place(*right.second);
    });
  }

  std::string packed_;
  std::vector<Entry> entries_;
  std::vector<HashAndEntry> order_;
};

}  // namespace tarn::merge
