#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/commands.h"

namespace tarn::cli {

int mcp_command(const GlobalOptions& global, const std::string& role);

struct AskOptions {
  std::string question;
  std::optional<std::string> role;
  std::optional<int64_t> limit;
  bool json = false;
};
int ask_command(const GlobalOptions& global, const AskOptions& options);

}  // namespace tarn::cli
