#include "observe/slo.h"

#include <algorithm>

#include "base/measures.h"

namespace tarn::observe {
namespace {

int64_t micros_in(std::chrono::microseconds duration) { return duration.count(); }

/// A percentage that was divided by 100 may be a last digit off the same ratio of rows.
bool is_incomplete(const TableHealth& table, const project::Slo& slo) {
  return slo.completeness && table.completeness < *slo.completeness - 1e-15;
}

Objective with_budget(Objective objective, const Tally& unmet_micros, const project::Slo& slo, int64_t since_micros,
                      int64_t now_micros) {
  const int64_t window = micros_in(slo.window);
  const auto watched = static_cast<double>(std::clamp<int64_t>(now_micros - since_micros, 1, window));
  const double unmet = std::min(static_cast<double>(unmet_micros.sum(now_micros, slo.window)), watched);
  objective.attainment = 1 - unmet / watched;
  objective.budget_left = 1 - unmet / ((1 - slo.target) * static_cast<double>(window));
  return objective;
}

}  // namespace

int64_t fresh_at(const TableHealth& table) {
  return table.current_as_of != 0 ? table.current_as_of : table.watched_since;
}

void spend_budgets(TableHealth& table, const std::optional<project::Slo>& slo, int64_t now_micros) {
  if (!slo || table.slo_since == 0) {
    table.slo_since = table.slo_counted_until = slo ? now_micros : 0;
    table.stale_micros = table.incomplete_micros = {};
    return;
  }
  if (slo->freshness) {
    const int64_t stale_from = fresh_at(table) + micros_in(*slo->freshness);
    table.stale_micros.add_time(std::max(stale_from, table.slo_counted_until), now_micros, slo->window);
  }
  if (is_incomplete(table, *slo)) table.incomplete_micros.add_time(table.slo_counted_until, now_micros, slo->window);
  table.slo_counted_until = std::max(table.slo_counted_until, now_micros);
}

std::vector<Objective> objectives_of(const TableHealth& table, const std::optional<project::Slo>& slo,
                                     int64_t now_micros) {
  std::vector<Objective> objectives;
  if (!slo) return objectives;
  TableHealth until_now = table;
  spend_budgets(until_now, slo, now_micros);
  if (slo->freshness) {
    const int64_t age = std::max<int64_t>(now_micros - fresh_at(table), 0);
    const int64_t limit = micros_in(*slo->freshness);
    objectives.push_back(with_budget({.kind = Cause::kFreshness,
                                      .promised = to_seconds(limit),
                                      .measured = to_seconds(age),
                                      .is_breached = age > limit},
                                     until_now.stale_micros, *slo, until_now.slo_since, now_micros));
  }
  if (slo->completeness) {
    objectives.push_back(with_budget({.kind = Cause::kCompleteness,
                                      .promised = *slo->completeness,
                                      .measured = table.completeness,
                                      .is_breached = is_incomplete(table, *slo)},
                                     until_now.incomplete_micros, *slo, until_now.slo_since, now_micros));
  }
  return objectives;
}

std::string format_measure(std::string_view kind, double value) {
  return kind == Cause::kFreshness ? format_duration(value) : format_percent(value);
}

}  // namespace tarn::observe
