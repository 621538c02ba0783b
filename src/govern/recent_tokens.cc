#include "govern/recent_tokens.h"

#include <sys/mman.h>

#include <algorithm>
#include <memory>

#include "base/units.h"

namespace tarn::govern {
namespace {

constexpr size_t kFirstSlots = size_t{1} << 14;
constexpr size_t kSecondSlots = size_t{1} << 21;

/// Only a hint. With small pages, nearly every look-up in a large set waits for the page tables.
void ask_for_huge_pages(void* memory, size_t bytes) {
  constexpr size_t kHugePageBytes = 2 * kMiB;
  if (std::align(kHugePageBytes, kHugePageBytes, memory, bytes) == nullptr) return;
  ::madvise(memory, bytes - bytes % kHugePageBytes, MADV_HUGEPAGE);
}

}  // namespace

RecentTokens::RecentTokens(int64_t memory_bytes)
    : max_slots_(std::max(kFirstSlots, std::bit_floor<size_t>(memory_bytes / sizeof(uint64_t)))), slots_(kFirstSlots) {}

// Fresh memory costs more than the look-ups in it do, so the set grows in few steps, and only while values repeat.
void RecentTokens::start_again() {
  const size_t wanted = repeats_ > count_ / 32 ? 4 * slots_.size() : slots_.size();
  const size_t size = std::min(max_slots_, std::max(kSecondSlots, wanted));
  if (size > slots_.size()) {
    slots_ = std::vector<uint64_t>();
    slots_.reserve(size);
    ask_for_huge_pages(slots_.data(), size * sizeof(uint64_t));
  }
  slots_.assign(size, 0);
  count_ = repeats_ = 0;
}

}  // namespace tarn::govern
