#pragma once

#include <optional>
#include <string>

#include "observe/run_context.h"

namespace tarn::pipeline {

/// Some of a table's input. All that is given must match.
struct Retraction {
  std::optional<std::string> run_id;
  std::optional<std::string> file;  // as `_source` has it, or the end of that after a slash
};

/// Throws kUsage if it names no rows, or may name more than the user means.
void check_retraction(const observe::RunContext& run, const project::TableConfig& config, const Retraction& retraction);

/// A bronze step: removes the rows from bronze and quarantine in one commit. The ledger keeps their files, so they are
/// not read again, and bronze's progress tells the next merge whether silver has to be built anew.
observe::StepReport retract(const observe::RunContext& run, const project::TableConfig& config,
                            const Retraction& retraction);

}  // namespace tarn::pipeline
