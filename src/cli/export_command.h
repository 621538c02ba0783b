#pragma once

#include "cli/commands.h"

namespace tarn::cli {

struct ExportOptions {
  std::optional<std::string> project_dir;  // where the orchestrator's machines have the project
  std::string schedule = "@hourly";
};
int export_airflow_command(const GlobalOptions& global, const ExportOptions& options);
int export_stepfunctions_command(const GlobalOptions& global, const ExportOptions& options);

}  // namespace tarn::cli
