#pragma once

#include "cli/workspace.h"

namespace tarn::cli {

struct DiagnoseOptions {
  std::string table;  // empty: all
  bool explains = false;
  bool applies = false;
  bool tickets = false;
  std::optional<std::string> ticket_url;
  std::optional<std::string> role;
  bool json = false;
};

int diagnose_command(const GlobalOptions& global, const DiagnoseOptions& options);

}  // namespace tarn::cli
