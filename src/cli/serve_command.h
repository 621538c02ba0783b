#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"

namespace tarn::cli {

struct ServeOptions {
  std::optional<std::string> listen;
  std::optional<std::string> postgres_listen;
  bool allows_plaintext = false;  // beyond loopback
};

int serve_command(const GlobalOptions& global, const ServeOptions& options);

}  // namespace tarn::cli
