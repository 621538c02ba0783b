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

/// A thread settles up only in such steps. So threads seldom meet, and one that was refused can still make its error.
constexpr int64_t kSettlingBytes = 256 * kKiB;

thread_local HeapBudget* budget_of_thread = nullptr;
thread_local int64_t unsettled_bytes = 0;

}  // namespace

HeapBudget::Scope::Scope(HeapBudget* budget) : outer_(std::exchange(budget_of_thread, budget)) {}

HeapBudget::Scope::~Scope() { budget_of_thread = outer_; }

void HeapBudget::take(int64_t bytes) {
  HeapBudget* budget = budget_of_thread;
  if (budget == nullptr || (unsettled_bytes += bytes) < kSettlingBytes) return;
  const int64_t used = budget->used_bytes_ += std::exchange(unsettled_bytes, 0);
  if (used <= budget->limit_bytes_ || std::uncaught_exceptions() > 0) return;
  budget->used_bytes_ -= bytes;
  throw std::bad_alloc();
}

void HeapBudget::give_back(int64_t bytes) noexcept {
  HeapBudget* budget = budget_of_thread;
  if (budget == nullptr || (unsettled_bytes -= bytes) > -kSettlingBytes) return;
  // It may have been taken before the count began.
  if ((budget->used_bytes_ += std::exchange(unsettled_bytes, 0)) < 0) budget->used_bytes_ = 0;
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
