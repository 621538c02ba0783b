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
  std::string written_by;                   // the table of the step that writes it; empty if none does
  std::optional<int64_t> daily_scan_bytes;  // it is no table, but a role with this budget
};

using WatchedTables = std::map<std::string, WatchedTable>;

/// What a role's budget is watched as.
inline std::string budget_subject(const std::string& role) { return "role:" + role; }

/// By full name. A table's bronze, quarantine and history have its owner and runbook.
WatchedTables watched_tables(const project::Project& project);

}  // namespace tarn::observe
