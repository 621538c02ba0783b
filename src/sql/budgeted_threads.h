#pragma once

#include <atomic>
#include <duckdb/main/database.hpp>
#include <thread>
#include <vector>

#include "base/heap_budget.h"

namespace tarn::sql {

/// The workers of a database that was opened with one thread. They draw on a budget, and so do DuckDB's vectors.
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
