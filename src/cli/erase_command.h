#pragma once

#include <string>

#include "cli/commands.h"

namespace tarn::cli {

struct EraseOptions : RepairOptions {
  std::string condition;
  bool yes = false;
};

int erase_command(const GlobalOptions& global, const EraseOptions& options);

}  // namespace tarn::cli
