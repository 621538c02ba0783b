#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "observe/health.h"
#include "project/table_config.h"

// An objective is either met or not at each moment, between runs too. Its error budget is the time for which it may go
// unmet in a window.
namespace tarn::observe {

struct Objective {
  std::string_view kind;  // Cause::kFreshness, in seconds, or Cause::kCompleteness, as a fraction
  double promised = 0;
  double measured = 0;
  bool is_breached = false;
  double attainment = 1;   // the share of the window, as far as it was watched, in which it was met
  double budget_left = 1;  // a share of the whole window's; below 0 once it is overspent
};

/// When the table last had all that its sources had or, if it never has, when it was first seen.
int64_t fresh_at(const TableHealth& table);

/// Charges the time since the last call, during which the table was as it still is.
void spend_budgets(TableHealth& table, const std::optional<project::Slo>& slo, int64_t now_micros);

/// Those that `slo` has, as they stand now, however long ago the last run was.
std::vector<Objective> objectives_of(const TableHealth& table, const std::optional<project::Slo>& slo,
                                     int64_t now_micros);

/// "15m" or "99.9%"
std::string format_measure(std::string_view kind, double value);

}  // namespace tarn::observe
