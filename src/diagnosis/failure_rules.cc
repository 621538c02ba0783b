#include <array>
#include <format>
#include <ranges>

#include "base/calendar.h"
#include "base/text.h"
#include "diagnosis/causes.h"
#include "diagnosis/evidence.h"
#include "diagnosis/table_rules.h"

namespace tarn::diagnosis {
namespace {

/// A cause whose remedy ends in a run. In its texts, {0} is the table and {1} the file that declares it.
struct RunRule {
  std::string_view cause;
  Action action;
  std::string_view summary;
  std::string_view remedy;
};

constexpr auto kRunRules = std::to_array<RunRule>({
    {cause::kModelInvalid, Action::kEdit, "the SQL of {0} does not fit its inputs",
     "mend {1} where the error points, then run"},
    {cause::kModelError, Action::kEdit, "the SQL of {0} fails on some of its input's rows",
     "make {1} cope with those rows, as TRY_CAST does for a cast, then run"},
    {cause::kContractMismatch, Action::kEdit, "the result of {0} lacks a column or a type that its contract declares",
     "mend {1}, or change `schema` beside it, then run"},
    {cause::kUnreadableFile, Action::kEdit, "a file in the source of {0} cannot be read",
     "replace or remove the file that the error names, then run"},
    {cause::kAmbiguousFile, Action::kEdit,
     "a file in the source of {0} can be read in more than one way, or not as declared",
     "set the key of `source` that the error names in {1}, then run"},
    {cause::kSourceDown, Action::kRetry, "the source of {0} did not answer, or refused tarn",
     "run again once it answers"},
    {cause::kSourceUnfit, Action::kEdit, "the source of {0} is not set up as tarn needs it",
     "change the source, or {1}, as the error says, then run"},
    {cause::kWrongTokenKey, Action::kEdit, "{0} needs the lake's token key, and the run had another or none",
     "set `token_key` in tarn.yml to the lake's key, or restore .tarn/token_key, then run"},
    {cause::kWrongSettings, Action::kEdit, "the settings of {0} do not fit its data",
     "mend {1} as the error says, then run"},
    {cause::kOutOfMemory, Action::kEdit, "{0} needs more memory than it was given",
     "raise `memory_limit` in tarn.yml, as far as the machine has memory free, then run"},
    {cause::kDiskFull, Action::kEdit, "a disk was full as {0} was written", "free some space, then run"},
    {cause::kStorageTrouble, Action::kRetry, "the storage or the catalog failed the step of {0}",
     "run again, since such trouble often passes"},
    {cause::kWriteConflict, Action::kRetry, "another writer kept changing {0} or its input", "run again"},
    {cause::kNoCapacity, Action::kRetry, "the cluster had no room for {0}", "run again, which waits for room"},
    {cause::kEngineTrouble, Action::kRetry, "the engine of {0} failed or could not be reached",
     "run again once it is up"},
});

std::optional<Finding> by_run_rule(const TableFacts& table) {
  const auto* rule = std::ranges::find(kRunRules, table.failure.cause, &RunRule::cause);
  if (rule == kRunRules.end()) return std::nullopt;
  const auto filled = [&](std::string_view text) {
    return std::vformat(text, std::make_format_args(table.name, table.file));
  };
  Finding finding{.cause = table.failure.cause,
                  .summary = filled(rule->summary),
                  .action = rule->action,
                  .remedy = filled(rule->remedy),
                  .command = run_from(table)};
  if (finding.cause == cause::kModelError) {
    finding.otherwise =
        std::format("`{}` prints the whole error, with the value at fault", command_on("plan --select", table.name));
  }
  if (rule->action == Action::kRetry) finding.selectors = {table.name + "+"};
  return finding;
}

std::string remedy_for(const TableFacts& model, const TableFacts& input, const ColumnChange& change) {
  if (change.kind == ColumnChange::Kind::kRenamed)
    return std::format("write `{}` for `{}` in {}, then run", change.became, change.column, model.file);
  const ColumnChange* added = input.added_since(change.at - kMicrosPerDay);
  return std::format("{} in {}, or give {} that column again, then run",
                     added != nullptr ? std::format("if `{}` is now `{}`, write that", change.column, added->column)
                                      : std::format("do without `{}`", change.column),
                     model.file, input.name);
}

std::optional<Finding> by_changed_input(const Facts& facts, const TableFacts& table) {
  for (const std::string& input : table.inputs) {
    for (const ColumnChange& change : facts.at(input).changes | std::views::reverse) {
      const bool is_renamed = change.kind == ColumnChange::Kind::kRenamed;
      if ((!is_renamed && change.kind != ColumnChange::Kind::kDropped) ||
          !equal_ignoring_case(change.column, table.failure.column))
        continue;
      return Finding{.cause = cause::kInputColumnChanged,
                     .summary = std::format("{} reads `{}`, which {} no longer has", table.name, change.column, input),
                     .action = Action::kEdit,
                     .remedy = remedy_for(table, facts.at(input), change),
                     .command = is_renamed || !facts.at(input).has_step ? run_from(table) : run_from(facts.at(input)),
                     .evidence = {{"drift", describe(input, change, facts.now)}}};
    }
  }
  return std::nullopt;
}

/// The rows of silver and gold can be made again. Any other file has to come from a backup.
Finding by_lost_file(const Facts& facts, const TableFacts& table) {
  const std::string& owner = table.failure.target;
  Finding finding{.cause = table.failure.cause,
                  .summary = std::format("a file of {} is {}", owner.empty() ? "another table" : owner,
                                         table.failure.cause == cause::kMissingFile ? "missing" : "damaged"),
                  .remedy = "list the files at fault, each with the copy that a backup has of it",
                  .command = owner.empty() ? "tarn fsck --deep" : command_on("fsck --deep", owner)};
  if (table.failure.is_of_metadata || !facts.places.contains(owner) ||
      (!facts.at(owner).is_model && !facts.at(owner).is_silver()))
    return finding;
  finding.otherwise = std::format("`{}` lists the files, to put them back from a backup", finding.command);
  finding.action = Action::kRepair;
  finding.remedy = std::format("build {} again from the layer before it", owner);
  finding.command = command_on("rebuild", owner);
  return finding;
}

Finding by_failure_cause(const Facts& facts, const TableFacts& table) {
  const std::string& known = table.failure.cause;
  if (known == cause::kMissingFile || known == cause::kDamagedFile) return by_lost_file(facts, table);
  if (known == cause::kSourceLogLost) {
    return {.cause = known,
            .summary = std::format("the source of {} no longer has the changes that follow bronze: its slot or its log "
                                   "was lost, or it was replaced",
                                   table.name),
            .action = Action::kRepair,
            .remedy = "go on from what the source has now; the changes between stay lost",
            .command = command_on("resync", table.failure.target)};
  }
  if (known == cause::kBreakingChange) {
    return {.cause = known,
            .summary = std::format("the contract of {} has changed in a way that breaks its readers", table.name),
            .action = Action::kRepair,
            .remedy = "tell its readers, and let the change through",
            .command = run_from(table) + " --allow-breaking",
            .otherwise = std::format("keep the published columns as they are in {}", table.file)};
  }
  if (known == cause::kNoCapacity && !table.is_model && !table.lack_of_room.value_or("").empty()) {
    return {.cause = known,
            .summary = std::format("the cluster has no room for {}", table.name),
            .action = Action::kRepair,
            .remedy = "do the work on this machine",
            .command = run_from(table) + " --engine local",
            .otherwise = "make room on the cluster, and run again"};
  }
  if (auto finding = known == cause::kModelInvalid ? by_changed_input(facts, table) : std::nullopt)
    return std::move(*finding);
  return by_run_rule(table).value_or(
      Finding{.cause = cause::kUnknown,
              .summary = std::format("the step of {} failed, and no rule knows its error", table.name),
              .remedy = "read the whole error, which a plan prints without changing anything",
              .command = command_on("plan --select", table.name)});
}

}  // namespace

Finding judge_failure(const Facts& facts, const TableFacts& table) {
  Finding finding = by_failure_cause(facts, table);
  std::vector<Evidence> step = {
      {"step", std::format("{} failed {}{}", table.name, ago(table.looked_at, facts.now),
                           table.failure.run_id.empty() ? "" : ", in run " + table.failure.run_id)}};
  if (!table.error.empty()) step.push_back({"step", table.error, true});
  if (!table.failure.hint.empty()) step.push_back({"step", "hint: " + table.failure.hint, true});
  finding.evidence.insert_range(finding.evidence.begin(), step);
  return finding;
}

}  // namespace tarn::diagnosis
