#pragma once

#include <functional>
#include <optional>
#include <set>

#include "observe/ops_rows.h"

// `ops.runs`: one row for each run.
namespace tarn::observe {

OpsRows run_rows(const RunReport& report);

struct RecordedRun : RunReport {
  std::string recorded_status;  // status() cannot tell of failed checks, since the steps are read without them
};

/// The run that was recorded last, if there is one.
std::optional<RecordedRun> last_run(const table::Lake& lake);

using StepVisitor = std::function<void(const std::string& run_id, int64_t finished_micros, const StepReport& step)>;

/// The steps on these tables of the runs that have finished since then, in no order.
void read_steps_since(const table::Lake& lake, int64_t since_micros, const std::set<std::string>& tables,
                      const StepVisitor& visit);

}  // namespace tarn::observe
