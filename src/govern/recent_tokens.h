#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

#include "govern/token.h"

namespace tarn::govern {

/// A set of tokens that forgets them all when it is full. Half of a token finds its slot and the other half is kept,
/// so it takes a new token for a known one about once in 2^61 times. Safe to share among threads.
class RecentTokens {
 public:
  explicit RecentTokens(int64_t memory_bytes) : memory_bytes_(memory_bytes) {}

  /// Gives the indexes of those that are new.
  std::vector<size_t> insert(std::span<const Token> tokens);

 private:
  bool insert_one(const Token& token);
  void start_again();

  const int64_t memory_bytes_;
  std::mutex mutex_;
  std::vector<uint64_t> slots_;  // 0 is free
  size_t count_ = 0;
  size_t repeats_ = 0;
};

}  // namespace tarn::govern
