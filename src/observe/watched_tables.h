#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "project/project.h"

namespace tarn::observe {

/// What the project says of a table that it writes or checks.
struct WatchedTable {
  std::string owner;
  std::string runbook;
  std::optional<project::Slo> slo;  // for silver and gold
  std::set<std::string> checks;
  std::string written_by;  // the table of the step that writes it; empty if none does
};

using WatchedTables = std::map<std::string, WatchedTable>;

/// By full name. A table's bronze, quarantine and history have its owner and runbook.
WatchedTables watched_tables(const project::Project& project);

}  // namespace tarn::observe
