#pragma once

#include <atomic>
#include <duckdb/main/database.hpp>
#include <thread>
#include <vector>

#include "base/heap_budget.h"

namespace tarn::sql {

/// It draws on the budget of the thread that calls it, if that has one.
duckdb::unique_ptr<duckdb::Allocator> budgeted_allocator();

/// The workers of a database that was opened with one thread and such an allocator. They draw on a budget.
class BudgetedThreads {
 public:
  /// `count` includes the thread that runs the statements. `database` and `budget` must outlive it.
  BudgetedThreads(duckdb::DatabaseInstance& database, int64_t count, HeapBudget& budget);
  BudgetedThreads(const BudgetedThreads&) = delete;
  BudgetedThreads& operator=(const BudgetedThreads&) = delete;
  ~BudgetedThreads();

 private:
  duckdb::DatabaseInstance& database_;
  std::atomic<bool> goes_on_ = true;
  std::vector<std::jthread> threads_;
};

}  // namespace tarn::sql
