#pragma once

#include <csignal>
#include <functional>

namespace tarn::cli {

/// While it lives, Ctrl-C is noted, and calls `cancel`, if there is one, from the signal's handler. A second Ctrl-C
/// ends the program as usual. Only one may live at a time.
class InterruptScope {
 public:
  explicit InterruptScope(std::function<void()> cancel = {});
  InterruptScope(const InterruptScope&) = delete;
  InterruptScope& operator=(const InterruptScope&) = delete;
  ~InterruptScope();

  bool interrupted() const;

 private:
  std::function<void()> cancel_;
  struct sigaction previous_{};
};

}  // namespace tarn::cli
