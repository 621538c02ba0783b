#include "diagnosis/evidence.h"

#include <array>
#include <format>
#include <ranges>
#include <utility>

#include "base/calendar.h"
#include "base/measures.h"
#include "base/units.h"
#include "observe/incidents.h"

namespace tarn::diagnosis {
namespace {

constexpr size_t kMostLinesOfAKind = 5;

void add_history(const TableFacts& table, int64_t now, std::vector<Evidence>& lines) {
  if (!table.past) return;
  const PastSteps& past = *table.past;
  std::string text =
      std::format("its steps in the last day: {} succeeded, {} held, {} failed", past.good, past.held, past.failed);
  if (past.failed_alike > 1) text += std::format(" ({} with this very error)", past.failed_alike);
  if (past.good > 0) text += "; the last success was " + ago(past.last_good_at, now);
  if (past.batches > 0)
    text += std::format("; a batch had {} on average", format_count(past.batch_rows / past.batches, "row"));
  lines.push_back({"history", std::move(text)});
}

void add_drift(const Facts& facts, const TableFacts& table, std::vector<Evidence>& lines) {
  std::vector<Evidence> drift;
  for (const std::string& name : table.is_bronze() ? std::vector{table.name} : table.inputs) {
    for (const ColumnChange& change : facts.at(name).changes | std::views::reverse) {
      if (change.kind == ColumnChange::Kind::kNoLongerSent || change.at >= facts.now - kMicrosPerDay) {
        drift.push_back({"drift", describe(name, change, facts.now)});
      }
    }
  }
  lines.append_range(drift | std::views::take(kMostLinesOfAKind));
}

void add_inputs(const Facts& facts, const TableFacts& table, std::vector<Evidence>& lines) {
  for (const std::string& name : table.inputs | std::views::take(kMostLinesOfAKind)) {
    const TableFacts& input = facts.at(name);
    if (input.is_hidden || input.looked_at == 0) continue;
    const std::string state = input.pause_reason                                ? "is paused"
                              : input.cause(observe::Cause::kFailed) != nullptr ? "has failed"
                              : input.blocks() ? "is held"
                                               : "last succeeded " + ago(input.looked_at, facts.now);
    lines.push_back({"upstream", std::format("its input {} {}", name, state)});
  }
}

void add_sources(const Facts& facts, const TableFacts& table, std::vector<Evidence>& lines) {
  std::vector<Evidence> sources;
  for (const std::string& name : facts.with_upstream({table.name})) {
    const TableFacts& bronze = facts.at(name);
    if (bronze.probe && !bronze.probe->answers) {
      sources.push_back({"source", std::format("the source `{}` does not answer now", bronze.probe->name)});
    } else if (const auto& probe = bronze.probe) {
      const bool has_slot = probe->slot_state != "absent" && probe->slot_state != "lost";
      sources.push_back(
          {"source", std::format("the source `{}` answers now, and its slot is {}{}", probe->name, probe->slot_state,
                                 has_slot ? std::format(", {} behind", format_byte_size(probe->lag_bytes)) : "")});
    }
    if (!bronze.is_bronze() || !bronze.past) continue;
    const PastSteps& past = *bronze.past;
    std::string text = past.batches == 0 ? std::format("{} took no rows in the last day", name)
                                         : std::format("{} last took rows {}", name, ago(past.last_rows_at, facts.now));
    if (past.lag_micros)
      text += std::format("; its input had waited {} in the source", format_duration(to_seconds(*past.lag_micros)));
    sources.push_back({"source", std::move(text)});
  }
  lines.append_range(sources | std::views::take(kMostLinesOfAKind));
}

}  // namespace

std::string ago(int64_t micros, int64_t now_micros) {
  const int64_t seconds = (now_micros - micros) / kMicrosPerSecond;
  return seconds < 1 ? "just now" : format_duration(static_cast<double>(seconds)) + " ago";
}

std::string describe(const std::string& table, const ColumnChange& change, int64_t now_micros) {
  const std::string when = change.at != 0 ? " " + ago(change.at, now_micros) : "";
  switch (change.kind) {
    using enum ColumnChange::Kind;
    case kAdded: return std::format("{} gained `{}`{}", table, change.column, when);
    case kDropped: return std::format("{} lost `{}`{}", table, change.column, when);
    case kRenamed: return std::format("`{}` of {} was renamed to `{}`{}", change.column, table, change.became, when);
    case kRetyped: return std::format("`{}` of {} became {}{}", change.column, table, change.became, when);
    case kNoLongerSent: return std::format("the source of {} has stopped sending `{}`", table, change.column);
  }
  std::unreachable();
}

std::vector<Evidence> check_evidence(const observe::Cause& check) {
  if (check.name.empty())
    return {{"check", check.kind == observe::Cause::kHeld ? "a check holds it" : "a check fails"}};
  // A measure that does more than count can be a cell, as `max(salary)` is.
  constexpr auto kCounting = std::to_array<std::string_view>(
      {"row_count", "failing_rows", "null_rows", "duplicates", "reference", "query_rows", "volume", "completeness",
       "schema", "column_count", "pii", "judged", "max_rejected"});
  const bool may_be_cell = check.value && !std::ranges::contains(kCounting, check.measure);
  observe::Cause told = check;
  if (may_be_cell) told.value.reset();
  std::vector<Evidence> lines = {{"check", observe::describe(told)}};
  if (!check.detail.empty()) lines.front().text += std::format(" ({})", check.detail);
  if (!may_be_cell) return lines;
  lines.push_back({"check",
                   check.measure == "freshness"
                       ? std::format("the newest row was {} old", format_duration(*check.value))
                       : std::format("it measured {:.10g}", *check.value),
                   true});
  return lines;
}

std::vector<Evidence> background_of(const Facts& facts, const TableFacts& table) {
  std::vector<Evidence> lines;
  if (const auto& lack = table.lack_of_room)
    lines.push_back({"cluster", lack->empty() ? "YARN has room now" : "YARN has no room now: " + *lack});
  add_drift(facts, table, lines);
  add_history(table, facts.now, lines);
  add_inputs(facts, table, lines);
  add_sources(facts, table, lines);
  for (const std::string& gap : table.gaps) lines.push_back({"gap", gap});
  return lines;
}

}  // namespace tarn::diagnosis
