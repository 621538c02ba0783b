#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/commands.h"

namespace tarn::cli {

struct DocsOptions {
  std::vector<std::string> tables;  // none: all
  bool print = false;
  std::optional<std::string> role;  // it implies `print`
  bool json = false;
};

int docs_command(const GlobalOptions& global, const DocsOptions& options);

}  // namespace tarn::cli
