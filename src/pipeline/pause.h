#pragma once

#include <optional>
#include <string>

#include "observe/pause_reason.h"
#include "observe/run_context.h"

// A paused silver or gold table takes no new data. Its bronze goes on, so nothing is lost.
namespace tarn::pipeline {

using observe::pause_reason;

/// Pauses the table for `reason` or, with none, resumes it.
void set_paused(table::TableDraft& draft, const std::optional<std::string>& reason);

/// The same, as a step.
observe::StepReport set_paused(const observe::RunContext& run, const catalog::TableName& table,
                               const std::optional<std::string>& reason);

}  // namespace tarn::pipeline
