#include "pipeline/routine_upkeep.h"

#include <algorithm>
#include <chrono>
#include <format>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "base/text.h"
#include "govern/vault.h"
#include "maintain/other_tables.h"
#include "pipeline/maintenance.h"
#include "pipeline/snapshot_policy.h"
#include "project/table_names.h"
#include "quality/checks.h"
#include "table/rewrites.h"

namespace tarn::pipeline {
namespace {

constexpr int64_t kCommitsBetweenUpkeep = 16;
constexpr double kDeletedShareToCompact = 0.3;
/// Fewer cost readers nothing, and would have a small table rewritten by every run.
constexpr int64_t kFewestDeletedRowsToCompact = 10'000;

bool is_made_by(const observe::RunContext& run, const iceberg::Snapshot& snapshot) {
  const auto maker = snapshot.summary.find(observe::kRunIdKey);
  return maker != snapshot.summary.end() && maker->second == run.run_id;
}

/// The tables that the run may have committed to. Silver comes before the tables that its snapshots hold.
std::vector<catalog::TableName> tables_written_by(const observe::RunContext& run, std::span<const Step> steps,
                                                  const observe::RunReport& report) {
  std::set<catalog::TableName> names;
  for (const auto& [step, outcome] : std::views::zip(steps, report.steps)) {
    if (outcome.status != observe::StepStatus::kDone && outcome.status != observe::StepStatus::kHeld) continue;
    names.insert(step.table);
    if (step.config == nullptr) continue;
    names.insert_range(project::tables_of_source(step.config->name));
    names.insert(govern::vault_name());
  }
  for (const catalog::TableName& name : run.lake.catalog.list_tables()) {
    if (name.space == project::kOps) names.insert(name);
  }
  std::vector<catalog::TableName> ordered(std::from_range, names);
  std::ranges::stable_partition(ordered, [](const auto& name) { return !follows_silver(name); });
  return ordered;
}

/// Whether this run's commit to `main` is the first of a day or of a stretch of sequence numbers, or leaves many
/// deleted rows. Numbers that rewrites and other branches took count for the commit after them.
bool is_compaction_due(const observe::RunContext& run, const iceberg::TableMetadata& metadata) {
  const iceberg::Snapshot* made = metadata.head();
  while (made != nullptr && !is_made_by(run, *made)) made = metadata.parent_of(*made);
  if (made == nullptr) return false;

  const int64_t deleted = made->summary_count("total-position-deletes").value_or(0);
  const auto stored = static_cast<double>(made->summary_count("total-records").value_or(0));
  if (deleted >= kFewestDeletedRowsToCompact && static_cast<double>(deleted) >= kDeletedShareToCompact * stored) {
    return true;
  }

  const iceberg::Snapshot* before = made;
  while (const iceberg::Snapshot* parent = metadata.parent_of(*before)) {
    before = parent;
    if (!table::is_rewrite(*before) && !is_made_by(run, *before)) break;
  }
  const auto day = [](const iceberg::Snapshot& snapshot) {
    return std::chrono::floor<std::chrono::days>(std::chrono::milliseconds(snapshot.timestamp_ms));
  };
  const int64_t number_before = std::min(before->sequence_number, made->sequence_number - 1);
  return number_before / kCommitsBetweenUpkeep != made->sequence_number / kCommitsBetweenUpkeep ||
         day(*before) != day(*made);
}

/// Starts when a snapshot is an eighth past its age, or there are too many, and then makes room for some more. So
/// one expiry serves many runs.
std::optional<maintain::ExpiryResult> expire_if_due(const observe::RunContext& run, const catalog::Table& table,
                                                    maintain::OtherTables& others) {
  maintain::ExpiryRequest request = retention_of(run.project, table);
  request.counts_age_from_successor = true;
  const auto is_due = [&] {
    maintain::ExpiryRequest overdue = request;
    overdue.older_than = std::min(*request.older_than, std::chrono::milliseconds::max() / 16) * 9 / 8;
    return !maintain::choose_expired(*table.metadata, overdue, run.lake.clock.now_micros() / 1000).snapshots.empty();
  };
  if (!is_due()) return std::nullopt;
  request.in_use.merge(snapshots_in_use(run, table));
  if (!is_due()) return std::nullopt;
  if (auto& most = request.max_snapshots) *most -= std::min(kCommitsBetweenUpkeep, *most / 2);
  run.observer.phase_started(table.name.full(), "expiring snapshots", 0);
  quality::keep_volume_baseline(run, table.name);
  return maintain::expire(run, table.name, request, &others);
}

void warn_of_failure(std::string_view subject, observe::RunReport& report, const auto& action) {
  try {
    action();
  } catch (const std::exception&) {
    report.warnings.push_back(std::format("{}, and a later run will try again: {}", subject, current_error().what()));
  }
}

void keep_up_table(const observe::RunContext& run, const catalog::TableName& name, maintain::OtherTables& others,
                   observe::RunReport& report) {
  const auto table = run.lake.catalog.load(name);
  const auto is_this_runs = [&](const iceberg::Snapshot& snapshot) { return is_made_by(run, snapshot); };
  if (!table || std::ranges::none_of(table->metadata->snapshots | std::views::reverse, is_this_runs)) return;

  TableUpkeep done{.table = name};
  // The ledger rewrites itself.
  const bool is_ledger = name.space == project::kState && name.name.ends_with("_files");
  if (!is_ledger && is_compaction_due(run, *table->metadata)) {
    warn_of_failure(std::format("{} keeps its old events", name.full()), report,
                    [&] { done.retention = retain_if_bronze(run, name, /*is_dry_run=*/false); });
    warn_of_failure(std::format("{} is not compacted", name.full()), report,
                    [&] { done.compaction = compact_table(run, name, {.effort = maintain::Effort::kRoutine}); });
  }
  warn_of_failure(std::format("{} keeps old snapshots or their files", name.full()), report, [&] {
    const bool has_changed = done.retention || done.compaction;
    done.expiry = expire_if_due(run, has_changed ? catalog::load_named(run.lake.catalog, name.full()) : *table, others);
  });
  if (const auto changes = done.changes(/*is_dry_run=*/false); !changes.empty()) {
    report.upkeep.push_back(std::format("{}: {}", name.full(), join(changes, "; ")));
  }
}

}  // namespace

void keep_up(const observe::RunContext& run, std::span<const Step> steps, observe::RunReport& report) {
  if (run.is_rehearsal || !run.project.runs_upkeep) return;
  maintain::OtherTables others(run);
  warn_of_failure("no table had its upkeep", report, [&] {
    for (const catalog::TableName& name : tables_written_by(run, steps, report)) {
      warn_of_failure(std::format("{} had no upkeep", name.full()), report,
                      [&] { keep_up_table(run, name, others, report); });
    }
  });
  run.observer.upkeep_finished();
}

}  // namespace tarn::pipeline
