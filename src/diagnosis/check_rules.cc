#include <array>
#include <format>
#include <ranges>

#include "base/calendar.h"
#include "base/shell_text.h"
#include "base/units.h"
#include "diagnosis/causes.h"
#include "diagnosis/evidence.h"
#include "diagnosis/table_rules.h"

namespace tarn::diagnosis {
namespace {

using observe::Cause;

/// In its texts, {0} is the column and {1} the table's file.
struct RejectRule {
  std::string_view cause;
  std::string_view fault;
  std::string_view remedy;
};

constexpr auto kRejectRules = std::to_array<RejectRule>({
    {cause::kTypeDrift, "the values of {0} do not fit its type", "give {0} a type or a format that takes them in {1}"},
    {cause::kBrokenConstraint, "the values of {0} break a constraint",
     "if they are right, widen the `constraints` of {0} in {1}"},
    {cause::kMissingRequiredValue, "{0} is required, and has no value",
     "in {1}, list the source's new name for {0} under `renamed_from`, or stop requiring it"},
    {cause::kUnknownColumn, "{0} is not in the contract, which takes no others", "add {0} to `schema` in {1}"},
    {cause::kUnclassifiedColumn, "{0} is new, and may be a secret", "give {0} its `pii` in {1}"},
});

const RejectRule* reject_rule_of(const RejectGroup& group) {
  const auto* rule = std::ranges::find(kRejectRules, group.cause, &RejectRule::cause);
  return rule != kRejectRules.end() ? rule : nullptr;
}

std::string filled_in(std::string_view text, const RejectGroup& group, const TableFacts& table) {
  const std::string column = group.is_known_column ? std::format("`{}`", group.column) : "a field";
  return std::vformat(text, std::make_format_args(column, table.file));
}

std::string fault_of(const RejectGroup& group, const TableFacts& table) {
  const RejectRule* rule = reject_rule_of(group);
  return rule != nullptr ? filled_in(rule->fault, group, table) : "the input is malformed";
}

/// The check's column, if the source has stopped sending it.
const ColumnChange* unsent_column(const Facts& facts, const TableFacts& table, const Cause& check) {
  if (!table.is_silver()) return nullptr;
  for (const ColumnChange& change : facts.at(table.inputs.front()).changes) {
    if (change.kind == ColumnChange::Kind::kNoLongerSent && std::ranges::contains(check.columns, change.column))
      return &change;
  }
  return nullptr;
}

/// For rows that should not be there.
Finding against_rows(const TableFacts& table, const Cause& check, const char* name, std::string_view fault) {
  const bool is_held = check.kind == Cause::kHeld;
  Finding finding{
      .cause = name,
      .summary = std::format("{} of {} {}", is_held ? "the new rows" : "the published rows", table.name, fault)};
  if (!is_held) {
    finding.remedy = "look at the rows at fault, and then retract their input or mend the check";
    finding.command = command_on("check", table.name);
  } else if (!table.certain_retraction.empty()) {
    finding.action = Action::kRepair;
    finding.remedy = "take out the one input that they can have come from";
    finding.command = table.certain_retraction;
  } else if (table.is_model) {
    finding.action = Action::kEdit;
    finding.remedy = std::format("mend {} or the rows that it reads, then run; `{}` shows the result", table.file,
                                 command_on("diff", table.name));
    finding.command = run_from(table);
  } else {
    finding.remedy =
        std::format("find the file at fault, and then `{} --file FILE`", command_on("retract", table.source));
    finding.command = command_on("diff", table.name);
  }
  return finding;
}

/// A retraction is for good, so it comes second where the column seems only to have another name.
Finding by_unsent_column(const Facts& facts, const TableFacts& table, const Cause& check, const std::string& column) {
  Finding finding = against_rows(table, check, cause::kMissingColumn,
                                 std::format("lack `{}`, which the source no longer sends", column));
  const ColumnChange* added = facts.at(table.inputs.front()).added_since(table.looked_at - kMicrosPerDay);
  if (added == nullptr || check.kind != Cause::kHeld) return finding;
  finding.otherwise = std::format("if it is another column, `{}`", finding.command);
  finding.action = Action::kEdit;
  finding.remedy = std::format(
      "if it is now `{0}`, declare that with `renamed_from: [{1}]` in {2}, and write `{0}` in checks and models, then "
      "run",
      added->column, column, table.file);
  finding.command = run_of({table.inputs.front() + "+"});
  return finding;
}

/// For rows that have yet to come.
Finding awaiting_rows(const TableFacts& table, const Cause& check, const char* name, std::string summary,
                      std::string remedy) {
  std::vector<std::string> selectors = {"+" + table.name + "+"};
  for (const std::string& other : table.referenced) selectors.push_back("+" + other);
  std::string command = table.has_step ? run_of(selectors) : "tarn run";
  // A run judges only tables that change, and those that it holds.
  if (check.kind == Cause::kCheck && check.measure != "freshness") command += " && " + command_on("check", table.name);
  return {.cause = name,
          .summary = std::move(summary),
          .action = Action::kEdit,
          .remedy = std::move(remedy),
          .command = std::move(command)};
}

Finding by_measure(const Facts& facts, const TableFacts& table, const Cause& check) {
  if (check.outcome == "could-not-run") {
    return {.cause = cause::kCheckCannotRun,
            .summary = std::format("a check of {} cannot run", table.name),
            .remedy = "read why, and then mend the check or what it needs",
            .command = command_on(check.kind == Cause::kHeld ? "plan --select" : "check", table.name)};
  }
  if (check.measure == "max_rejected") return judge_rejects(table);
  if (check.measure == "freshness") {
    return awaiting_rows(table, check, cause::kStaleSource,
                         std::format("the source of {} has sent nothing recent", table.name),
                         "have the source deliver again, then run");
  }
  if (check.measure == "volume" || check.measure == "row_count") {
    return awaiting_rows(table, check, cause::kUnusualVolume,
                         std::format("{} has far fewer rows than expected, or far more", table.name),
                         "if a delivery is cut short, have the source send the rest, then run");
  }
  if (check.measure == "reference") {
    const std::string other = table.referenced.empty() ? "another table" : table.referenced.front();
    Finding finding = awaiting_rows(table, check, cause::kBrokenReference,
                                    std::format("rows of {} refer to rows that {} lacks", table.name, other),
                                    std::format("have the source of {} send those, then run", other));
    if (!table.certain_retraction.empty())
      finding.otherwise = std::format("if the new rows are wrong, `{}`", table.certain_retraction);
    return finding;
  }
  if (const ColumnChange* unsent = unsent_column(facts, table, check))
    return by_unsent_column(facts, table, check, unsent->column);
  if (check.measure == "duplicates")
    return against_rows(table, check, cause::kDuplicateRows, "repeat values that must be unique");
  if (check.measure == "null_rows")
    return against_rows(table, check, cause::kNullValues, "have nulls where values must be");
  return against_rows(table, check, cause::kCheckFailed, "do not pass a check");
}

}  // namespace

Finding judge_check(const Facts& facts, const TableFacts& table, const Cause& check) {
  constexpr size_t kShownFiles = 5;
  Finding finding = by_measure(facts, table, check);
  if (check.kind == Cause::kHeld && finding.otherwise.empty()) {
    finding.otherwise = std::format("if the data is right, `{} --reason WHY`", command_on("publish", table.name));
  }
  std::vector<Evidence> checks;
  for (const Cause& cause : table.causes) {
    if (cause.kind == Cause::kHeld || cause.kind == Cause::kCheck) checks.append_range(check_evidence(cause));
  }
  for (const auto& [file, rows] : table.held_files | std::views::take(kShownFiles)) {
    checks.push_back({"source", std::format("the held batch has {} of {}", format_count(rows, "row"), file), true});
  }
  if (table.held_files.size() > kShownFiles) {
    checks.push_back({"source", std::format("it has {} in all", format_count(std::ssize(table.held_files), "file"))});
  }
  finding.evidence.insert_range(finding.evidence.begin(), checks);
  return finding;
}

Finding judge_rejects(const TableFacts& table) {
  constexpr size_t kShownGroups = 5;
  const std::string of_run = table.rejecting_run.empty() ? "" : " --run " + as_shell_word(table.rejecting_run);
  Finding finding{.cause = cause::kRejectedRows,
                  .summary = std::format("too many rows of {} are in quarantine", table.name),
                  .remedy = "see why they were rejected, and then replay or waive them",
                  .command = command_on("quarantine list", table.source) + of_run};
  if (table.rejects.empty()) return finding;

  for (const RejectGroup& group : table.rejects | std::views::take(kShownGroups)) {
    finding.evidence.push_back(
        {"quarantine", std::format("{} in quarantine: {}", format_count(group.rows, "row"), fault_of(group, table))});
    finding.evidence.push_back({"quarantine", "such as " + group.example, true});
  }
  // Many fields may share one fault.
  std::map<std::string, int64_t> rows;
  for (const RejectGroup& group : table.rejects) rows[group.cause] += group.rows;
  const RejectGroup& worst =
      *std::ranges::max_element(table.rejects, {}, [&](const RejectGroup& group) { return rows.at(group.cause); });
  const std::string waive = command_on("quarantine waive", table.source) + of_run;
  finding.cause = worst.cause;
  finding.summary += ": " + fault_of(worst, table);
  if (const RejectRule* rule = reject_rule_of(worst)) {
    finding.action = Action::kEdit;
    finding.remedy = filled_in(rule->remedy, worst, table) + ", then replay";
    finding.command = command_on("quarantine replay", table.source);
    finding.otherwise = std::format("if the rows are wrong, `{} --reason WHY`", waive);
  } else if (std::ranges::any_of(table.rejects, [](const auto& group) { return reject_rule_of(group) != nullptr; })) {
    finding.remedy = "mend and replay the rows that are not malformed, and only then waive the rest";
    finding.otherwise = std::format("`{} --reason WHY` gives them all up", waive);
  } else {
    finding.action = Action::kRepair;
    finding.remedy = "give them up, and have the source send them again";
    finding.otherwise = std::format("`{}` shows them first", finding.command);
    finding.command = waive + " --reason malformed";
  }
  return finding;
}

}  // namespace tarn::diagnosis
