#pragma once

#include <span>
#include <string>
#include <vector>

#include "observe/run_context.h"
#include "observe/table_lineage.h"

namespace tarn::observe {

/// OpenLineage's RunEvents, a line of JSON each: a start and an end for the run, for each of these steps that did
/// something, and for each one's checks. They hold no cell, and so no error's text.
std::vector<std::string> lineage_events(const RunContext& run, const RunReport& report,
                                        std::span<const StepLineage> steps);

}  // namespace tarn::observe
