#pragma once

#include <optional>
#include <string>

#include "cli/commands.h"

namespace tarn::cli {

int serve_command(const GlobalOptions& global, const std::optional<std::string>& listen);

}  // namespace tarn::cli
