#pragma once

#include <string>
#include <vector>

#include "pipeline/selection.h"

namespace tarn::pipeline {

/// Keeps one model's step from breaking its contract with its readers, unless the run allows that.
class BreakGuard {
 public:
  /// The arguments must outlive it.
  BreakGuard(const observe::RunContext& run, const model::Model& model) : run_(run), model_(model) {}

  /// Throws kProject, naming what is affected, if these columns would be a break that is not allowed.
  void review(const iceberg::Schema& next);
  /// Writes the break that was reviewed last, if it was one, to `ops.audit`. Call it before publishing.
  void record();
  /// For the step's report.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  const observe::RunContext& run_;
  const model::Model& model_;
  std::vector<std::string> breaks_;
  std::vector<std::string> readers_;
  std::vector<std::string> notes_;  // once it is recorded
};

/// `body` for a silver or gold table's step. A model's breaking change goes through a BreakGuard. Silver follows its
/// source, so one of its changes is only told, with the models and exposures that it affects.
StepBody watch_for_breaks(const Step& step, StepBody body);

}  // namespace tarn::pipeline
