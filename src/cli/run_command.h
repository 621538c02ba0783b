#pragma once

#include "cli/commands.h"
#include "pipeline/selection.h"

namespace tarn::cli {

/// Runs the steps that `selector` names as this repair, prints what they did, and gives the exit status. The audit's
/// actor and reason are filled in here.
int run_repair(Workspace& workspace, const RepairOptions& options, const std::string& selector,
               pipeline::Repair repair);
int run_repair(Workspace& workspace, const RepairOptions& options, const std::vector<std::string>& selectors,
               pipeline::Repair repair);

/// Prints a run's warnings to standard error, and gives its exit status.
int conclude(const observe::RunReport& report);

}  // namespace tarn::cli
