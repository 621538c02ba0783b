#pragma once

#include <atomic>
#include <cstdint>

namespace tarn {

/// Bounds what some threads hold of the heap together. It is for SQL that is not trusted, since DuckDB's own limit
/// leaves out single values, which can be of any size.
///
/// Beyond the limit, a large `new` throws std::bad_alloc. A small one may be in a destructor, so it only marks the
/// budget as exceeded, for its owner to stop the work; it throws too once that has gone on far beyond.
class HeapBudget {
 public:
  static constexpr int64_t kUnlimited = INT64_MAX / 4;

  /// Starts the count again.
  void reset(int64_t limit_bytes);
  bool is_exceeded() const { return is_exceeded_; }
  void mark_exceeded() { is_exceeded_ = true; }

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
  std::atomic<int64_t> limit_bytes_ = kUnlimited;
  std::atomic<int64_t> last_refused_at_bytes_ = 0;  // of a small `new`, until the use is back within the limit
  std::atomic<int64_t> used_bytes_ = 0;
  std::atomic<bool> is_exceeded_ = false;
};

}  // namespace tarn
