#pragma once

#include "observe/health.h"
#include "observe/step_report.h"
#include "project/project.h"

// What an error, or the reason for a rejected row, is a sign of. Nothing else in a diagnosis looks at such words.
namespace tarn::diagnosis {

/// Empty unless the step failed. It goes by the error's kind, the step's layer and its engine, and then by tarn's own
/// words, never by a value that they quote.
observe::StepFailure classify_failure(const project::Project& project, const catalog::TableName& table,
                                      const observe::StepReport& step, const std::string& run_id);

/// The cause that a `reason` of a quarantine stands for.
std::string_view classify_reject(std::string_view reason);

}  // namespace tarn::diagnosis
