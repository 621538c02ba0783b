#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "govern/token.h"

namespace tarn::govern {

/// A set of tokens that forgets them all when it is full. Half of a token finds its slot and the other half is kept,
/// so it takes a new token for a known one about once in 2^61 times.
class RecentTokens {
 public:
  explicit RecentTokens(int64_t memory_bytes);

  /// Makes an insert() of this token, a little later, cheaper.
  void prefetch(const Token& token) const { __builtin_prefetch(&slots_[wrap(std::bit_cast<Halves>(token).place)]); }

  /// Whether it is new.
  bool insert(const Token& token) {
    const auto [place, kept] = std::bit_cast<Halves>(token);
    size_t index = wrap(place);
    for (; slots_[index] != 0; index = wrap(index + 1)) {
      if (slots_[index] != kept) continue;
      ++repeats_;
      return false;
    }
    slots_[index] = kept;
    if (++count_ > slots_.size() / 4 * 3) start_again();
    return true;
  }

 private:
  struct Halves {
    uint64_t place;
    uint64_t kept;
  };

  size_t wrap(size_t index) const { return index & (slots_.size() - 1); }
  void start_again();

  size_t max_slots_;
  std::vector<uint64_t> slots_;  // 0 is free
  size_t count_ = 0;
  size_t repeats_ = 0;
};

}  // namespace tarn::govern
