#pragma once

#include <vector>

#include "pipeline/selection.h"

namespace tarn::pipeline {

/// The table that names the step which writes `table`: bronze for a quarantine, silver for its history, else itself.
catalog::TableName step_that_writes(const project::Project& project, const catalog::TableName& table);

/// The same steps, with the tables that a step's checks read moved before it wherever that makes no cycle.
std::vector<Step> order_for_checks(const project::Project& project, std::vector<Step> steps);

}  // namespace tarn::pipeline
