#pragma once

#include <atomic>
#include <cstdint>

namespace tarn {

/// Bounds what some threads hold of the heap together: beyond it, their `new` throws std::bad_alloc. It is for SQL that
/// is not trusted, since DuckDB's own limit leaves out single values, which can be of any size.
class HeapBudget {
 public:
  /// Starts the count again.
  void reset(int64_t limit_bytes) {
    limit_bytes_ = limit_bytes;
    used_bytes_ = 0;
  }

  /// While it lives, this thread draws on the budget, or on none if that is null.
  class Scope {
   public:
    explicit Scope(HeapBudget* budget);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    HeapBudget* outer_;
  };

  /// For memory that does not come from `new`. They do nothing on a thread that has no budget.
  static void take(int64_t bytes);
  static void give_back(int64_t bytes) noexcept;

 private:
  std::atomic<int64_t> limit_bytes_ = INT64_MAX;
  std::atomic<int64_t> used_bytes_ = 0;
};

}  // namespace tarn
