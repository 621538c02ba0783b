#pragma once

#include "observe/ops_rows.h"

// `ops.checks`: one row for each time that a check ran.
namespace tarn::observe {

OpsRows check_rows(const RunReport& report);

/// Without its table and its samples.
nlohmann::ordered_json to_json(const CheckResult& check);

}  // namespace tarn::observe
