#pragma once

#include <array>
#include <chrono>
#include <format>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/calendar.h"
#include "observe/side_run.h"
#include "pipeline/erasure_request.h"
#include "pipeline/maintenance.h"
#include "pipeline/rebuild.h"
#include "pipeline/table_repairs.h"
#include "project/table_names.h"
#include "simulation/journal.h"
#include "simulation/model.h"

namespace tarn::simulation {

enum class Action {
  kRun,
  kIngest,
  kRetract,
  kRebuild,
  kRollBack,
  kResume,
  kReplay,
  kCompact,
  kExpire,
  kOrphans,
  kErase
};
constexpr std::array kActionNames{"run",    "ingest",  "retract", "rebuild", "rollback", "resume",
                                  "replay", "compact", "expire",  "orphans", "erase"};

struct Command {
  Action action = Action::kRun;
  int argument = 0;  // the input to retract or the key to erase; for a rebuild or expiry, 0 means all

  std::string name() const { return kActionNames[std::to_underlying(action)]; }
};

/// Carries out one command as the command line does, and tells the model what may follow from it.
class Operation {
 public:
  Operation(test::OrdersProject& project, const table::Lake& lake, Model& model, Journal& journal)
      : project_(project), lake_(lake), model_(model), journal_(journal) {}

  /// Gives its errors.
  std::vector<Error> perform(const Command& command) && {
    try {
      if (has_effect(command)) journal_.count("done: " + command.name());
    } catch (const std::exception&) {
      errors_.push_back(current_error());
    }
    return std::move(errors_);
  }

 private:
  using Status = observe::StepStatus;

  bool has_effect(const Command& command) {
    switch (command.action) {
      case Action::kRun: return is_done(run({}), silver_);
      case Action::kIngest: return is_done(run({.stage = "bronze"}), bronze_);
      case Action::kRetract: return retract(command.argument);
      case Action::kRebuild: return rebuild(command.argument == 0);
      case Action::kRollBack:
        model_.may_roll_back = true;
        return is_done(repair(pipeline::rollback_repair({silver_})), silver_);
      case Action::kResume: return is_done(repair(pipeline::pause_repair(silver_, std::nullopt)), silver_);
      case Action::kReplay:
        repair(pipeline::quarantine_repair(source(), {}));  // the rows are rejected again
        return errors_.empty();
      case Action::kCompact: return maintain({.compacts = true, .must_compact = true});
      case Action::kExpire: return maintain({.expires = true, .snapshot_age = std::chrono::hours(command.argument)});
      case Action::kOrphans: return maintain({.orphan_age = maintain::kSafeOrphanAge});
      case Action::kErase: return erase(command.argument);
    }
    std::unreachable();
  }

  const project::TableConfig& source() const { return project_.config.tables[0]; }

  static bool is_done(const observe::RunReport& report, const catalog::TableName& table) {
    const auto step = std::ranges::find(report.steps, table.full(), &observe::StepReport::table);
    return step != report.steps.end() && step->status == Status::kDone;
  }

  void take_note_of(const observe::RunReport& report) {
    for (const observe::StepReport& step : report.steps) {
      if (step.error) errors_.push_back(*step.error);
      if (step.status == Status::kHeld) journal_.count("effect: batch held");
      if (step.rows_quarantined > 0) journal_.count("effect: rows quarantined");
      if (step.status == Status::kDone && step.table.starts_with("gold.")) journal_.count("effect: gold written");
    }
  }

  observe::RunReport run(const pipeline::RunScope& scope) {
    observe::RunReport report =
        pipeline::run_pipeline(project_.config, lake_, scope, executor_, project_.observer, project_.http);
    take_note_of(report);
    return report;
  }

  observe::RunReport repair(pipeline::TableRepair chosen) {
    return run({.select = {chosen.selector}, .repair = std::move(chosen.repair)});
  }

  bool retract(int index) {
    Input& input = model_.inputs[index];
    input.may_be_retracted = true;
    if (!is_done(repair(pipeline::retract_repair(source(), {.file = input.name})), bronze_)) return false;
    input.fate = Input::Fate::kRetracted;
    return true;
  }

  bool rebuild(bool is_whole) {
    const int64_t hour = hour_stamp(lake_.clock.now_micros());
    const auto hours = is_whole ? std::nullopt : std::optional(merge::HourRange{hour - 1, hour});
    const pipeline::Repair rebuilding{.audit = {.action = "rebuild", .table = silver_.full()},
                                      .bodies = {{silver_, pipeline::rebuilding(silver_, hours)}}};
    return is_done(repair({silver_.full() + "+", rebuilding}), silver_);
  }

  bool maintain(pipeline::Maintenance wanted) {
    for (const catalog::TableName& table : lake_.catalog.list_tables()) wanted.targets.push_back({table});
    const observe::RunReport report =
        pipeline::run_maintenance(project_.config, lake_, wanted, executor_, project_.observer, project_.http).run;
    take_note_of(report);
    return std::ranges::contains(report.steps, Status::kDone, &observe::StepReport::status);
  }

  bool erase(int key) {
    const int64_t now = lake_.clock.now_micros();
    const observe::RunContext context{
        project_.config, lake_, executor_, project_.observer, observe::make_run_id(now, lake_.ids), now};
    model_.erasures[context.run_id] = key;
    const std::string condition = source().key.size() == 1 ? std::format("id = {}", key)
                                                           : std::format("id = {} AND tenant = 't{}'", key, key % 2);
    const pipeline::ErasureReceipt receipt = pipeline::erase(context, {source(), condition, ""}, project_.http);
    errors_.append_range(receipt.problems);
    if (!errors_.empty()) return false;
    if (!model_.erased.contains(key)) journal_.fail("an erasure reports success, and is not recorded as finished");
    return true;
  }

  const catalog::TableName bronze_ = project::bronze_table("orders");
  const catalog::TableName silver_ = project::silver_table("orders");
  test::OrdersProject& project_;
  table::Lake lake_;
  Model& model_;
  Journal& journal_;
  ThreadExecutor executor_{1};
  std::vector<Error> errors_;
};

}  // namespace tarn::simulation
