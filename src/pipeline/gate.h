#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pipeline/selection.h"

namespace tarn::pipeline {

/// The checks of one silver or gold step, and what follows from them.
class StepGate {
 public:
  /// The arguments must outlive it. An overruled gate runs its checks, and lets the data through whatever they say.
  StepGate(const observe::RunContext& run, const Step& step, bool is_overruled);

  /// Runs `body` behind the gate, and completes its report.
  observe::StepReport guard(const StepBody& body);

 private:
  bool admits(std::span<const catalog::Table> staged);
  std::vector<observe::CheckResult> check_rejects() const;
  bool holds() const;
  void explain_hold(observe::StepReport& report) const;
  void drop_held_branch(const catalog::Table& table) const;

  const observe::RunContext& run_;
  const Step& step_;
  bool is_overruled_;
  std::optional<std::vector<observe::CheckResult>> results_;  // of the latest staging, if there was one
};

/// Whether a gate keeps some of a step's data from its readers.
bool is_held(const observe::RunContext& run, const Step& step);

}  // namespace tarn::pipeline
