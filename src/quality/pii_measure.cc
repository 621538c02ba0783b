#include <format>
#include <ranges>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/pii_kinds.h"
#include "quality/check_queries.h"
#include "quality/measures.h"
#include "quality/row_tally.h"

namespace tarn::quality {
namespace {

/// SQL for the names of the kinds that a value has; a nested one is searched as its text.
std::string pii_kinds_in(std::string_view value) { return std::format("{}(CAST({} AS VARCHAR))", kPiiFunction, value); }

std::string names_any(const std::string& found, const std::vector<std::string>& kinds) {
  std::vector<std::string> tests;
  tests.reserve(kinds.size());
  for (const std::string& kind : kinds) tests.push_back(std::format("contains({}, '{}')", found, kind));
  return join(tests, " OR ");
}

/// A cell with personal data in it shows only which kinds.
std::string without_pii(const std::string& query) {
  return std::format("SELECT coalesce('[' || nullif({}, '') || ']', CAST(COLUMNS(*) AS VARCHAR)) FROM ({})",
                     pii_kinds_in("COLUMNS(*)"), query);
}

std::optional<Tally> tally_leaks(const project::LeakedPii& measure, const project::Check& check, CheckedTable& table,
                                 Scope scope) {
  const std::vector<std::string> kinds =
      measure.kinds.empty() ? std::vector<std::string>(project::kPiiKindNames.begin(), project::kPiiKindNames.end())
                            : measure.kinds;
  const std::string found = pii_kinds_in(quote_identifier(measure.column));
  const std::string rows = where(table.rows(scope), check.filter);
  const std::string searched = std::format("(SELECT {} AS kinds FROM {})", found, rows);
  const auto count_of = [&](const std::vector<std::string>& some) {
    return Figure{std::format("count(CASE WHEN {} THEN 1 END)", names_any("kinds", some)), searched};
  };
  std::vector<Figure> figures{count_of(kinds), {"count(*)", searched}};
  for (const std::string& kind : kinds) figures.push_back(count_of({kind}));
  const auto numbers = table.figures().ask(figures);
  if (!numbers) return std::nullopt;

  std::vector<std::string> counts;
  for (const auto& [kind, count] : std::views::zip(kinds, *numbers | std::views::drop(2))) {
    if (count > 0) counts.push_back(std::format("{} in {}", kind, format_number(count.value_or(0))));
  }
  const std::string leaking = where(std::format("(FROM {})", rows), names_any(found, kinds));
  return Tally{.at_fault = numbers->at(0).value_or(0),
               .among = numbers->at(1).value_or(0),
               .rows_at_fault = without_pii(select_samples(check, table, leaking)),
               .breakdown = join(counts, ", ")};
}

}  // namespace

Assessment assess(const project::LeakedPii& measure, const project::Check& check, CheckedTable& table) {
  return assess_rows({measure.scale, [&](Scope scope) { return tally_leaks(measure, check, table, scope); }}, check,
                     table);
}

}  // namespace tarn::quality
