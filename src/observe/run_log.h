#pragma once

#include <optional>

#include "observe/ops_rows.h"

// `ops.runs`: one row for each run.
namespace tarn::observe {

OpsRows run_rows(const RunReport& report);

struct RecordedRun : RunReport {
  std::string recorded_status;  // status() cannot tell of failed checks, since the steps are read without them
};

/// The run that was recorded last, if there is one.
std::optional<RecordedRun> last_run(const table::Lake& lake);

}  // namespace tarn::observe
