#pragma once

#include <span>
#include <vector>

#include "io/http.h"
#include "observe/run_context.h"
#include "observe/table_lineage.h"
#include "pipeline/selection.h"

// A run's lineage is a record beside its work: whatever goes wrong here is a warning in the report.
namespace tarn::pipeline {

/// Of the steps that have something to record or to send. An idle run has none, and reads nothing.
std::vector<observe::StepLineage> collect_lineage(const observe::RunContext& run, std::span<const Step> steps,
                                                  observe::RunReport& report);

/// Sends OpenLineage events, if the project asks for them.
void emit_lineage(const observe::RunContext& run, std::span<const observe::StepLineage> lineage, io::Http& http,
                  observe::RunReport& report);

}  // namespace tarn::pipeline
