#include "observe/tally.h"

#include <algorithm>

namespace tarn::observe {
namespace {

int64_t end_of_bucket(int64_t micros, std::chrono::microseconds window) {
  constexpr int64_t kBuckets = 30;
  const int64_t width = window.count() / kBuckets;
  return micros - micros % width + width;
}

}  // namespace

void Tally::add(int64_t now_micros, int64_t amount, std::chrono::microseconds window) {
  buckets.erase(buckets.begin(), buckets.upper_bound(now_micros - window.count()));
  if (amount != 0) buckets[end_of_bucket(now_micros, window)] += amount;
}

void Tally::add_time(int64_t from_micros, int64_t now_micros, std::chrono::microseconds window) {
  for (int64_t start = std::max(from_micros, now_micros - window.count()); start < now_micros;) {
    const int64_t end = std::min(end_of_bucket(start, window), now_micros);
    add(start, end - start, window);
    start = end;
  }
}

int64_t Tally::sum(int64_t now_micros, std::chrono::microseconds window) const {
  int64_t total = 0;
  for (const auto& [end, amount] : buckets) total += end > now_micros - window.count() ? amount : 0;
  return total;
}

}  // namespace tarn::observe
