#include "cli/sql_interrupt.h"

#include <atomic>
#include <utility>

namespace tarn::cli {
namespace {

std::atomic<const std::function<void()>*> on_ctrl_c = nullptr;
std::atomic<bool> interrupt_seen = false;

void on_interrupt(int /*signal*/) {
  interrupt_seen = true;
  if (const auto* cancel = on_ctrl_c.load()) (*cancel)();
}

}  // namespace

InterruptScope::InterruptScope(std::function<void()> cancel) : cancel_(std::move(cancel)) {
  on_ctrl_c = cancel_ ? &cancel_ : nullptr;
  interrupt_seen = false;
  struct sigaction action{};
  action.sa_handler = on_interrupt;
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  sigaction(SIGINT, &action, &previous_);
}

InterruptScope::~InterruptScope() {
  sigaction(SIGINT, &previous_, nullptr);
  on_ctrl_c = nullptr;
}

bool InterruptScope::interrupted() const { return interrupt_seen; }

}  // namespace tarn::cli
