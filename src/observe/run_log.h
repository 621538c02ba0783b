#pragma once

#include <optional>

#include "observe/ops_rows.h"

// `ops.runs`: one row for each run.
namespace tarn::observe {

OpsRows run_rows(const RunReport& report);

/// The run that was recorded last, if there is one. Its steps have no checks.
std::optional<RunReport> last_run(const table::Lake& lake);

}  // namespace tarn::observe
