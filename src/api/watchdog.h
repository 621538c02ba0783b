#pragma once

#include <chrono>
#include <stop_token>
#include <thread>

#include "api/sight.h"

namespace tarn::api {

/// Stops work that tarn's own code does for a caller, once the caller has gone or its role's `max_time` has passed.
class Watchdog {
 public:
  /// `call` must outlive it.
  Watchdog(const Call& call, std::chrono::milliseconds max_time);

  std::stop_token token() const { return stop_.get_token(); }
  /// Throws kCancelled if it has stopped the work.
  void throw_if_stopped() const;

 private:
  std::chrono::milliseconds max_time_;
  std::chrono::steady_clock::time_point deadline_;
  std::stop_source stop_;
  std::jthread thread_;
};

}  // namespace tarn::api
