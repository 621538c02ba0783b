#pragma once

#include <string>
#include <vector>

#include "cli/commands.h"

namespace tarn::cli {

struct RegisterOptions : RepairOptions {
  std::string path;                          // relative to the project
  std::vector<std::string> partition_types;  // each COLUMN=TYPE
  bool no_hive = false;
  bool copy = false;
};
int register_command(const GlobalOptions& global, const RegisterOptions& options);

}  // namespace tarn::cli
