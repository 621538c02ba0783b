#pragma once

#include <span>

#include "pipeline/selection.h"

namespace tarn::pipeline {

/// Ends a recorded run: compacts and expires those of its steps' tables and of `ops` that it committed to, if their
/// metadata shows that it is time. It does not throw; a failure becomes a warning of the report.
void keep_up(const observe::RunContext& run, std::span<const Step> steps, observe::RunReport& report);

}  // namespace tarn::pipeline
