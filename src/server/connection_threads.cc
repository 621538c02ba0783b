#include "server/connection_threads.h"

#include <algorithm>
#include <system_error>
#include <utility>

namespace tarn::server {

bool ConnectionThreads::start(std::function<void(bool is_beyond_limit)> serve) {
  constexpr int64_t kBeyondLimit = 16;
  threads_.remove_if([](const Running& running) { return running.has_ended.load(); });
  if (std::ssize(threads_) >= limit_ + kBeyondLimit) return false;
  Running& added = threads_.emplace_back(std::ranges::count(threads_, false, &Running::is_beyond_limit) >= limit_);
  try {
    added.thread = std::jthread([&added, serve = std::move(serve)] {
      serve(added.is_beyond_limit);
      added.has_ended = true;
    });
  } catch (const std::system_error&) {
    threads_.pop_back();
    return false;
  }
  return true;
}

}  // namespace tarn::server
