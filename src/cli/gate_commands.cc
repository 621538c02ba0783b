#include <format>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/run_command.h"
#include "cli/table_names.h"
#include "pipeline/pause.h"
#include "pipeline/rebuild.h"

namespace tarn::cli {
namespace {

int change_pause(const GlobalOptions& global, const RepairOptions& options, bool pauses) {
  Workspace workspace(global);
  const catalog::TableName table = find_gated_table(workspace.project(), options.table);
  find_table(workspace, table.full());
  const auto reason = pauses ? std::optional(options.reason) : std::nullopt;
  const auto body = [&](const auto& run, const auto& /*gate*/) { return pipeline::set_paused(run, table, reason); };
  return run_repair(workspace, options, table.full(),
                    {.audit = {.action = pauses ? "pause" : "resume", .table = table.full()},
                     .bodies = {{table, body}},
                     .ungated = {table}});
}

}  // namespace

int pause_command(const GlobalOptions& global, const RepairOptions& options) {
  return change_pause(global, options, true);
}

int resume_command(const GlobalOptions& global, const RepairOptions& options) {
  return change_pause(global, options, false);
}

int publish_command(const GlobalOptions& global, const RepairOptions& options) {
  if (trim(options.reason).empty()) {
    throw Error(ErrorKind::kUsage, "--reason is empty", "say why the data may be published although a check failed");
  }
  Workspace workspace(global);
  const catalog::TableName table = find_gated_table(workspace.project(), options.table);
  const auto loaded = workspace.lake().catalog.load(table);
  if (loaded && pipeline::pause_reason(*loaded->metadata)) {
    throw Error(ErrorKind::kUsage, std::format("{} is paused", table.full()),
                std::format("type `tarn resume {}` first", table.full()));
  }
  pipeline::Repair repair{.audit = {.action = "publish", .table = table.full()}, .overruled = table};
  if (loaded && pipeline::holds_a_rebuild(*loaded))
    repair.bodies.emplace(table, pipeline::rebuilding(table, std::nullopt));
  return run_repair(workspace, options, table.full() + "+", std::move(repair));
}

}  // namespace tarn::cli
