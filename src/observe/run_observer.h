#pragma once

#include <cstdint>
#include <string_view>

#include "observe/step_report.h"

namespace tarn::observe {

/// Hears of a run while it goes on. This one ignores it all.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  /// A step begins a phase with so much work, in units of its own choice; 0 if it cannot tell.
  virtual void phase_started(std::string_view /*table*/, std::string_view /*phase*/, int64_t /*total*/) {}
  /// Called from any thread.
  virtual void advanced(int64_t /*amount*/) {}
  virtual void step_finished(const StepReport& /*report*/) {}
  virtual void upkeep_finished() {}
};

}  // namespace tarn::observe
