#include "sql/budgeted_threads.h"

#include <duckdb/common/allocator.hpp>
#include <duckdb/main/config.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <utility>

namespace tarn::sql {
namespace {

duckdb::data_ptr_t allocate_in_budget(duckdb::PrivateAllocatorData* data, duckdb::idx_t size) {
  HeapBudget::take(static_cast<int64_t>(size));
  return duckdb::Allocator::DefaultAllocate(data, size);
}

void free_in_budget(duckdb::PrivateAllocatorData* data, duckdb::data_ptr_t memory, duckdb::idx_t size) {
  HeapBudget::give_back(static_cast<int64_t>(size));
  duckdb::Allocator::DefaultFree(data, memory, size);
}

duckdb::data_ptr_t reallocate_in_budget(duckdb::PrivateAllocatorData* data, duckdb::data_ptr_t memory,
                                        duckdb::idx_t old_size, duckdb::idx_t size) {
  HeapBudget::take(static_cast<int64_t>(size));
  HeapBudget::give_back(static_cast<int64_t>(old_size));
  return duckdb::Allocator::DefaultReallocate(data, memory, old_size, size);
}

/// Some vectors take their memory from one allocator for the whole process, which is replaced before any thread starts.
/// The first is kept for what it has given out.
const auto kFirstAllocator = std::exchange(duckdb::Allocator::DefaultAllocatorReference(), budgeted_allocator());

}  // namespace

duckdb::unique_ptr<duckdb::Allocator> budgeted_allocator() {
  return duckdb::make_uniq<duckdb::Allocator>(allocate_in_budget, free_in_budget, reallocate_in_budget, nullptr);
}

BudgetedThreads::BudgetedThreads(duckdb::DatabaseInstance& database, int64_t count, HeapBudget& budget)
    : database_(database) {
  duckdb::DBConfig& config = duckdb::DBConfig::GetConfig(database);
  config.options.maximum_threads = count;
  config.SetOptionByName("external_threads", duckdb::Value::UBIGINT(count));
  duckdb::TaskScheduler& scheduler = duckdb::TaskScheduler::GetScheduler(database);
  scheduler.SetThreads(count, count);
  scheduler.RelaunchThreads();
  const auto work = [this, &scheduler, &budget] {
    const HeapBudget::Scope scope(&budget);
    while (goes_on_) {
      try {
        scheduler.ExecuteForever(&goes_on_);
      } catch (const std::bad_alloc&) {
        budget.mark_exceeded();  // a task has been lost
      }
    }
  };
  try {
    while (std::ssize(threads_) < count - 1) threads_.emplace_back(work);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): fewer will do
  }
}

BudgetedThreads::~BudgetedThreads() {
  goes_on_ = false;
  duckdb::TaskScheduler::GetScheduler(database_).Signal(threads_.size());
}

}  // namespace tarn::sql
