#pragma once

#include <algorithm>
#include <chrono>
#include <mutex>
#include <string>
#include <unordered_map>

namespace tarn::server {

/// So many a second for each key, which may come all at once. Safe to call from any thread.
class RateLimit {
 public:
  explicit RateLimit(int64_t per_second) : spacing_(std::chrono::nanoseconds(std::chrono::seconds(1)) / per_second) {}

  bool allows(const std::string& key) {
    constexpr size_t kKeysBeforeTidying = 10'000;
    const Time now = std::chrono::steady_clock::now();
    const std::scoped_lock lock(mutex_);
    if (paid_off_.size() >= kKeysBeforeTidying)
      std::erase_if(paid_off_, [&](const auto& entry) { return entry.second < now; });
    Time& paid_off = paid_off_[key];
    const Time with_this_one = std::max(paid_off, now) + spacing_;
    if (with_this_one > now + std::chrono::seconds(1)) return false;
    paid_off = with_this_one;
    return true;
  }

 private:
  using Time = std::chrono::steady_clock::time_point;

  std::chrono::nanoseconds spacing_;
  std::mutex mutex_;
  std::unordered_map<std::string, Time> paid_off_;  // when what it has had so far would have ended, evenly spaced
};

}  // namespace tarn::server
