#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

namespace tarn::server {

/// A thread for each connection. For one thread, which accepts them.
class ConnectionThreads {
 public:
  explicit ConnectionThreads(int64_t limit) : limit_(limit) {}

  /// A few beyond the limit still get a thread, to tell them so. False for any more, which are just to be closed.
  bool start(std::function<void(bool is_beyond_limit)> serve);
  void join() { threads_.clear(); }

 private:
  struct Running {
    bool is_beyond_limit = false;
    std::atomic<bool> has_ended = false;
    std::jthread thread;
  };

  int64_t limit_;
  std::list<Running> threads_;
};

}  // namespace tarn::server
