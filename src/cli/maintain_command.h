#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/workspace.h"

namespace tarn::cli {

struct MaintainOptions {
  std::vector<std::string> tables;  // none: all of the catalog's
  bool compact = false;             // none of these three: all
  bool expire = false;
  bool orphans = false;
  std::optional<std::string> older_than;
  bool force = false;
  std::vector<std::string> z_order;
  std::optional<std::string> target_file_size;
  bool dry_run = false;
  bool json = false;
};

int maintain_command(const GlobalOptions& global, const MaintainOptions& options);

}  // namespace tarn::cli
