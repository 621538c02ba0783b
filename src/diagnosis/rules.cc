#include "diagnosis/rules.h"

#include <format>
#include <functional>
#include <ranges>
#include <utility>

#include "base/measures.h"
#include "base/shell_text.h"
#include "diagnosis/causes.h"
#include "diagnosis/evidence.h"
#include "diagnosis/table_rules.h"
#include "observe/incidents.h"

namespace tarn::diagnosis {
namespace {

using observe::Cause;

bool is_late_data(const Cause& cause) { return cause.kind == Cause::kCheck && cause.measure == "freshness"; }

/// Tells tables' own trouble from what they inherit.
class RootSearch {
 public:
  RootSearch(const Facts& facts, const std::string& asked)
      : facts_(facts), asked_(asked), scope_(facts.with_upstream({asked})) {}

  std::vector<Finding> run() && {
    if (facts_.project_problem) judge_project();
    for (const TableFacts& table : facts_.tables) {
      if (!table.is_hidden && (asked_.empty() || scope_.contains(table.name))) judge(table);
    }
    judge_stopped_runs();
    for (Finding& finding : findings_) complete(finding);
    std::ranges::stable_sort(findings_, {}, [&](const Finding& finding) {
      return finding.table.empty() ? 0 : facts_.places.at(finding.table) + 1;
    });
    return std::move(findings_);
  }

 private:
  void add(const TableFacts& table, Finding finding) {
    finding.table = table.name;
    findings_.push_back(std::move(finding));
  }

  bool has_finding(const std::string& table) const { return std::ranges::contains(findings_, table, &Finding::table); }

  bool has_above(const std::vector<std::string>& names, const std::function<bool(const TableFacts&)>& test) const {
    return std::ranges::any_of(facts_.with_upstream(names),
                               [&](const std::string& name) { return test(facts_.at(name)); });
  }

  void judge_project() {
    Finding finding{.cause = cause::kProjectInvalid,
                    .summary = "no run can start, since a model is malformed or reads a table that does not exist",
                    .remedy = "list the faults in the project's files, and mend them",
                    .command = "tarn validate"};
    if (!facts_.project_problem->empty()) finding.evidence.push_back({"step", *facts_.project_problem, true});
    findings_.push_back(std::move(finding));
  }

  void judge(const TableFacts& table) {
    if (const Cause* budget = table.cause(Cause::kBudget)) judge_budget(table, *budget);
    if (table.pause_reason) judge_pause(table);
    if (table.cause(Cause::kFailed) != nullptr) add(table, judge_failure(facts_, table));
    if (const Cause* check = own_check(table)) add(table, judge_check(facts_, table, *check));
    judge_hidden_inputs(table);
    if (facts_.project_problem || has_above({table.name}, &TableFacts::blocks)) return;
    if (table.cause(Cause::kCompleteness) != nullptr) judge_incomplete(table);
    if (table.cause(Cause::kFreshness) != nullptr) judge_stale(table);
  }

  /// The first check that does not fail merely because another table is stuck. A hold comes before the others.
  const Cause* own_check(const TableFacts& table) const {
    for (const Cause& cause : table.causes) {
      if (cause.kind != Cause::kHeld && cause.kind != Cause::kCheck) continue;
      // Tables that refer to each other must not each blame the other.
      const auto is_stuck_itself = [&](const TableFacts& other) { return other.blocks() && other.referenced.empty(); };
      if (cause.measure == "reference" && has_above(table.referenced, is_stuck_itself)) continue;
      const auto explains_lateness = [&](const TableFacts& other) {
        return other.blocks() || (&other != &table && std::ranges::any_of(other.causes, is_late_data));
      };
      if (!is_late_data(cause) || !has_above({table.name}, explains_lateness)) return &cause;
    }
    return nullptr;
  }

  void judge_budget(const TableFacts& role, const Cause& budget) {
    const std::string name = role.name.substr(observe::budget_subject("").size());
    add(role,
        {.cause = cause::kScanBudget,
         .summary = std::format("the role {} has scanned more than its daily budget", name),
         .remedy = "see who scans what; then mend those queries, or raise the role's `budget` in policies.yml",
         .command = command_on(
             "sql",
             std::format("SELECT actor, table_name, sum(bytes_scanned) AS bytes FROM ops.audit WHERE role = $${}$$ AND "
                         "bytes_scanned > 0 AND acted_at >= current_date GROUP BY ALL ORDER BY bytes DESC",
                         name)),
         .evidence = {{"check", observe::describe(budget)}}});
  }

  void judge_pause(const TableFacts& table) {
    Finding finding{.cause = cause::kPaused,
                    .summary = std::format("{} is paused", table.name),
                    .action = Action::kRepair,
                    .remedy = "once the reason for the pause is gone, resume it and catch up",
                    .command = std::format("{} && {}", command_on("resume", table.name), run_from(table))};
    if (!table.pause_reason->empty())
      finding.evidence.push_back({"step", "the reason given: " + *table.pause_reason, true});
    add(table, std::move(finding));
  }

  void judge_hidden_inputs(const TableFacts& table) {
    const auto is_stuck = [&](const std::string& name) { return facts_.at(name).is_stuck; };
    if (std::ranges::none_of(table.inputs, is_stuck) && std::ranges::none_of(table.referenced, is_stuck)) return;
    add(table, {.cause = cause::kUpstreamTrouble,
                .summary = std::format("{} waits for another table, which you may not read", table.name),
                .remedy = "ask someone who may read its inputs for a diagnosis",
                .command = command_on("diagnose", table.name)});
  }

  void judge_incomplete(const TableFacts& table) {
    bool is_explained = false;
    for (const std::string& name : facts_.with_upstream({table.name})) {
      const TableFacts& silver = facts_.at(name);
      if (!silver.is_silver() || !silver.is_incomplete) continue;
      is_explained = true;
      if (has_finding(name)) continue;
      const bool is_waiting = silver.rejects.empty() && facts_.at(silver.inputs.front()).looked_at > silver.looked_at;
      add(silver, is_waiting ? left_out(silver, name + "+") : judge_rejects(silver));
    }
    if (!is_explained) add(table, left_out(table, "+" + table.name));
  }

  static Finding left_out(const TableFacts& table, const std::string& selector) {
    return {.cause = cause::kNotSelected,
            .summary = std::format("runs go on, but leave {} out", table.name),
            .action = Action::kRetry,
            .remedy = "run it, and add it to what the scheduler selects",
            .command = run_of({selector}),
            .selectors = {selector}};
  }

  /// Nothing is stuck above it.
  void judge_stale(const TableFacts& table) {
    const int64_t oldest = facts_.now - table.promised_freshness_micros.value_or(0);
    if (facts_.last_run_at < oldest) {
      unvisited_.push_back(&table);
      return;
    }
    const auto is_stale = [](const TableFacts& other) { return other.cause(Cause::kFreshness) != nullptr; };
    const auto is_left_out = [&](const TableFacts& other) {
      return other.has_step &&
             other.looked_at < std::min(oldest, facts_.last_run_at - facts_.last_run_micros - kRecordingMicros);
    };
    const std::set<std::string> upstream = facts_.with_upstream({table.name});
    for (const TableFacts& other : facts_.tables) {
      if (!is_left_out(other) || !upstream.contains(other.name)) continue;
      if (!has_finding(other.name)) add(other, left_out(other, other.name + "+"));
      return;
    }
    if (has_above(table.inputs, is_stale)) return;
    add(table, {.cause = cause::kFallingBehind,
                .summary = std::format("runs take {} in, but do not keep up with its source", table.name),
                .action = Action::kRetry,
                .remedy = "run to catch up; if it stays stale, run more often or on a larger machine",
                .command = run_of({"+" + table.name + "+"}),
                .evidence = {{"history", "the last run took " + format_duration(to_seconds(facts_.last_run_micros))}},
                .selectors = {"+" + table.name + "+"}});
  }

  /// One finding stands for all the tables.
  void judge_stopped_runs() {
    if (unvisited_.empty()) return;
    Finding finding{.cause = cause::kSchedulerStopped,
                    .summary = facts_.last_run_at == 0
                                   ? "no run has ended yet"
                                   : "runs have stopped: the last ended " + ago(facts_.last_run_at, facts_.now),
                    .action = Action::kRetry,
                    .remedy = "run now, and start the scheduler or `tarn serve` again"};
    for (const TableFacts* table : unvisited_) {
      finding.selectors.push_back("+" + table->name);
      if (table != unvisited_.front()) finding.affects.push_back(table->name);
    }
    finding.command = asked_.empty() ? "tarn run" : run_of(finding.selectors);
    add(*unvisited_.front(), std::move(finding));
  }

  void complete(Finding& finding) const {
    if (finding.table.empty()) return;
    std::set<std::string> reached(finding.affects.begin(), finding.affects.end());
    reached.insert(finding.table);
    finding.affects.clear();
    const auto is_reached = [&](const std::string& name) { return reached.contains(name); };
    // A reference may point at a later table, which takes another pass.
    for (size_t known = 0; std::exchange(known, reached.size()) != reached.size();) {
      for (const TableFacts& table : facts_.tables) {
        if (std::ranges::any_of(table.inputs, is_reached) || std::ranges::any_of(table.referenced, is_reached))
          reached.insert(table.name);
      }
    }
    std::vector<Evidence> objectives;
    for (const TableFacts& table : facts_.tables) {
      if (!is_reached(table.name)) continue;
      if (table.name != finding.table && (table.has_step || !table.causes.empty()))
        finding.affects.push_back(table.name);
      for (const Cause& cause : table.causes) {
        if (cause.kind != Cause::kFreshness && cause.kind != Cause::kCompleteness) continue;
        objectives.push_back({"check", std::format("{}: {}", table.name, observe::describe(cause))});
      }
    }
    finding.evidence.append_range(objectives | std::views::take(kShownObjectives));
    for (Evidence& line : background_of(facts_, facts_.at(finding.table))) {
      if (!std::ranges::contains(finding.evidence, line.text, &Evidence::text))
        finding.evidence.push_back(std::move(line));
    }
  }

  static constexpr size_t kShownObjectives = 5;
  /// A run's end is noted a little after its steps'.
  static constexpr int64_t kRecordingMicros = 1'000'000;

  const Facts& facts_;
  const std::string& asked_;
  const std::set<std::string> scope_;
  std::vector<const TableFacts*> unvisited_;  // stale, with no run in the time that they promise
  std::vector<Finding> findings_;
};

}  // namespace

std::string_view to_string(Action action) {
  switch (action) {
    case Action::kRetry: return "retry";
    case Action::kRepair: return "repair";
    case Action::kEdit: return "edit";
    case Action::kInspect: return "inspect";
  }
  std::unreachable();
}

std::string command_on(std::string_view verb, const std::string& name) {
  return std::format("tarn {} {}", verb, as_shell_word(name));
}

std::string run_of(const std::vector<std::string>& selectors) {
  std::string command = "tarn run --select";
  for (const std::string& selector : selectors) command += " " + as_shell_word(selector);
  return command;
}

std::string run_from(const TableFacts& table) { return run_of({table.name + "+"}); }

std::vector<Finding> find_causes(const Facts& facts, const std::string& table) {
  return RootSearch(facts, table).run();
}

}  // namespace tarn::diagnosis
