#pragma once

#include <span>

#include "observe/ops_rows.h"
#include "observe/table_lineage.h"

// `ops.lineage`: one row for each input of each table that a run published.
namespace tarn::observe {

OpsRows lineage_rows(const RunReport& report, std::span<const StepLineage> steps);

}  // namespace tarn::observe
