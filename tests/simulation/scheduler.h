#pragma once

#include <array>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace tarn::simulation {

/// Runs two writers, each on a thread and never both at once, so that only calls of pass_turn() decide their order.
class Scheduler {
 public:
  /// Calls `writer` with 0 and with 1, which must not throw. Writer 0 begins.
  void run(const std::function<void(int)>& writer) {
    is_running_ = {true, true};
    turn_ = 0;
    const auto take_turns = [&](int own) {
      await_turn(own);
      writer(own);
      is_running_[own] = false;
      give_turn(1 - own);
    };
    const std::jthread second(take_turns, 1);
    take_turns(0);
  }

  bool are_both_running() const { return is_running_[0] && is_running_[1]; }

  /// Lets the other writer go on, until it passes the turn back or ends. Both must be running.
  void pass_turn(int own) {
    give_turn(1 - own);
    await_turn(own);
  }

 private:
  void give_turn(int writer) {
    const std::scoped_lock lock(mutex_);
    turn_ = writer;
    turn_changed_.notify_all();
  }

  void await_turn(int writer) {
    std::unique_lock lock(mutex_);
    turn_changed_.wait(lock, [&] { return turn_ == writer; });
  }

  std::array<bool, 2> is_running_{};
  std::mutex mutex_;
  std::condition_variable turn_changed_;
  int turn_ = 0;
};

}  // namespace tarn::simulation
