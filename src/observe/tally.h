#pragma once

#include <chrono>
#include <cstdint>
#include <map>

namespace tarn::observe {

/// A sum over a moving window, in a few numbers however often it is added to. An amount leaves the sum with its bucket,
/// up to a thirtieth of the window late.
struct Tally {
  std::map<int64_t, int64_t> buckets;  // by their end, in microseconds

  void add(int64_t now_micros, int64_t amount, std::chrono::microseconds window);
  /// Adds the microseconds since `from_micros`, each to its own bucket.
  void add_time(int64_t from_micros, int64_t now_micros, std::chrono::microseconds window);
  int64_t sum(int64_t now_micros, std::chrono::microseconds window) const;
};

}  // namespace tarn::observe
