#pragma once

#include <array>
#include <atomic>
#include <expected>
#include <mutex>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/heap_budget.h"

namespace tarn::catalog {

/// Lets threads that want the same row share one query, and makes at most kAtOnce. Each gets an answer that was asked
/// for after it came, so none is stale.
class SharedLookups {
 public:
  static constexpr size_t kAtOnce = 8;
  using Answer = std::optional<std::string>;

  Answer find(const std::string& key, const auto& look_up) {
    const HeapBudget::Scope unbounded(nullptr);  // or one caller's limit would fail the others
    Line& line = lines_.at(std::hash<std::string>()(key) % kAtOnce);
    const uint64_t asked_before = line.asked;
    const std::scoped_lock turn(line.mutex);
    if (line.asked == asked_before || line.key != key) {
      ++line.asked;
      line.key = key;
      try {
        line.outcome = look_up();
      } catch (const std::exception&) {
        line.outcome = std::unexpected(current_error());
      }
    }
    if (!line.outcome) throw Error(line.outcome.error());
    return *line.outcome;
  }

 private:
  struct Line {
    std::mutex mutex;
    std::atomic<uint64_t> asked = 0;
    std::string key;  // of the last
    std::expected<Answer, Error> outcome;
  };

  std::array<Line, kAtOnce> lines_;
};

}  // namespace tarn::catalog
