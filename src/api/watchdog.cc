#include "api/watchdog.h"

#include <condition_variable>
#include <format>
#include <mutex>

#include "base/measures.h"

namespace tarn::api {

Watchdog::Watchdog(const Call& call, std::chrono::milliseconds max_time)
    : max_time_(max_time),
      deadline_(std::chrono::steady_clock::now() + max_time),
      thread_([this, &call](const std::stop_token& ended) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any woken;
        while (!woken.wait_for(lock, ended, std::chrono::milliseconds(50), [&] { return ended.stop_requested(); })) {
          if (std::chrono::steady_clock::now() >= deadline_ || call.is_abandoned()) stop_.request_stop();
        }
      }) {}

void Watchdog::throw_if_stopped() const {
  if (!stop_.stop_requested()) return;
  if (std::chrono::steady_clock::now() < deadline_) throw Error(ErrorKind::kCancelled, "the caller has gone");
  throw Error(ErrorKind::kCancelled,
              std::format("the read was cancelled after {}", format_duration(to_seconds(max_time_.count() * 1000))),
              "that is the role's `max_time`");
}

}  // namespace tarn::api
