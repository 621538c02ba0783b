#include "base/heap_budget.h"

#include <malloc.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <memory>
#include <new>
#include <utility>

#include "base/units.h"

namespace tarn {
namespace {

constexpr int64_t kSettlingBytes = 256 * kKiB;  // a thread counts in such steps, so that threads seldom meet
constexpr int64_t kLargeBytes = kMiB;

thread_local HeapBudget* budget_of_thread = nullptr;
thread_local int64_t unsettled_bytes = 0;

}  // namespace

HeapBudget::Scope::Scope(HeapBudget* budget) : outer_(std::exchange(budget_of_thread, budget)) {}

HeapBudget::Scope::~Scope() { budget_of_thread = outer_; }

void HeapBudget::reset(int64_t limit_bytes) {
  limit_bytes_ = std::min(limit_bytes, kUnlimited);
  used_bytes_ = last_refused_at_bytes_ = 0;
  is_exceeded_ = false;
}

void HeapBudget::take(int64_t bytes) {
  HeapBudget* budget = budget_of_thread;
  if (budget == nullptr) return;
  unsettled_bytes += bytes;
  if (unsettled_bytes < kSettlingBytes) return;
  const int64_t used = budget->used_bytes_ += std::exchange(unsettled_bytes, 0);
  const int64_t limit = budget->limit_bytes_;
  if (used <= limit || std::uncaught_exceptions() > 0) return;
  if (bytes < kLargeBytes) {
    budget->mark_exceeded();
    if (used < std::max<int64_t>(limit, budget->last_refused_at_bytes_) + limit / 2) return;
    budget->last_refused_at_bytes_ = used;
  }
  budget->used_bytes_ -= bytes;
  throw std::bad_alloc();
}

void HeapBudget::give_back(int64_t bytes) noexcept {
  HeapBudget* budget = budget_of_thread;
  if (budget == nullptr) return;
  unsettled_bytes -= bytes;
  if (unsettled_bytes > -kSettlingBytes) return;
  const int64_t used = budget->used_bytes_ += std::exchange(unsettled_bytes, 0);
  if (used < budget->limit_bytes_) budget->last_refused_at_bytes_ = 0;
  if (used < 0) budget->used_bytes_ = 0;  // some was taken before the count began
}

}  // namespace tarn

#ifndef __SANITIZE_ADDRESS__  // which has its own

void* operator new(size_t size) {
  std::unique_ptr<void, void (*)(void*)> memory(std::malloc(std::max<size_t>(size, 1)), std::free);
  if (!memory) throw std::bad_alloc();
  if (tarn::budget_of_thread != nullptr) tarn::HeapBudget::take(static_cast<int64_t>(malloc_usable_size(memory.get())));
  return memory.release();
}

void operator delete(void* memory) noexcept {
  if (tarn::budget_of_thread != nullptr) tarn::HeapBudget::give_back(static_cast<int64_t>(malloc_usable_size(memory)));
  std::free(memory);
}

void operator delete(void* memory, size_t /*size*/) noexcept { operator delete(memory); }

#endif
