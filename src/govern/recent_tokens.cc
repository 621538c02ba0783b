#include "govern/recent_tokens.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "base/units.h"

namespace tarn::govern {
namespace {

constexpr size_t kFirstSlots = size_t{1} << 14;
constexpr size_t kSecondSlots = size_t{1} << 21;

struct TokenHalves {
  uint64_t place;
  uint64_t kept;
};

/// Only a hint. With small pages, nearly every look-up in a large set waits for the page tables.
void ask_for_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePageBytes = 2 * kMiB;
  if (std::align(kHugePageBytes, kHugePageBytes, memory, bytes) == nullptr) return;
  ::madvise(memory, bytes - bytes % kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace

std::vector<size_t> RecentTokens::insert(std::span<const Token> tokens) {
  constexpr size_t kLookAhead = 32;
  std::vector<size_t> fresh;
  fresh.reserve(tokens.size());
  const std::scoped_lock lock(mutex_);
  if (slots_.empty()) slots_.resize(kFirstSlots);
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (index + kLookAhead < tokens.size()) {
      __builtin_prefetch(&slots_[std::bit_cast<TokenHalves>(tokens[index + kLookAhead]).place & (slots_.size() - 1)]);
    }
    if (insert_one(tokens[index])) fresh.push_back(index);
  }
  return fresh;
}

bool RecentTokens::insert_one(const Token& token) {
  const auto [place, kept] = std::bit_cast<TokenHalves>(token);
  const size_t mask = slots_.size() - 1;
  size_t index = place & mask;
  for (; slots_[index] != 0; index = (index + 1) & mask) {
    if (slots_[index] != kept) continue;
    ++repeats_;
    return false;
  }
  slots_[index] = kept;
  if (++count_ > slots_.size() / 4 * 3) start_again();
  return true;
}

// Fresh memory costs more than the look-ups in it do, so the set grows in few steps, and only while values repeat.
void RecentTokens::start_again() {
  const size_t most = std::max(kFirstSlots, std::bit_floor<size_t>(memory_bytes_ / sizeof(uint64_t)));
  const size_t wanted = repeats_ > count_ / 32 ? 4 * slots_.size() : slots_.size();
  const size_t size = std::min(most, std::max(kSecondSlots, wanted));
  if (size > slots_.size()) {
    slots_ = std::vector<uint64_t>();
    slots_.reserve(size);
    ask_for_huge_pages(slots_.data(), size * sizeof(uint64_t));
  }
  slots_.assign(size, 0);
  count_ = repeats_ = 0;
}

}  // namespace tarn::govern
