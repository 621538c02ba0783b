#include "cli/source_commands.h"

#include <format>
#include <nlohmann/json.hpp>
#include <print>

#include "cli/run_command.h"
#include "cli/run_display.h"
#include "cli/table_names.h"
#include "cli/terminal.h"
#include "ingest/log_progress.h"
#include "pipeline/reconcile.h"
#include "pipeline/run.h"

namespace tarn::cli {
namespace {

using TableConfigs = std::vector<const project::TableConfig*>;

/// A table comes before a source of the same name.
TableConfigs live_tables_named(const project::Project& project, const std::string& name) {
  TableConfigs tables;
  if (!std::ranges::contains(project.tables, name, &project::TableConfig::name)) {
    for (const project::TableConfig& config : project.tables) {
      if (!config.source.is_files() && config.source.from == name) tables.push_back(&config);
    }
  }
  if (!tables.empty()) return tables;
  const project::TableConfig& config = find_source_table(project, name);
  if (!config.source.is_files()) return {&config};
  throw Error(ErrorKind::kUsage,
              std::format("{} reads files, and this is for a table of one of `sources`", config.name),
              "`tarn rebuild` makes silver again from bronze");
}

nlohmann::ordered_json reconciliation_as_json(const pipeline::Reconciliation& result) {
  nlohmann::ordered_json object = {{"table", result.table},
                                   {"outcome", result.error      ? "error"
                                               : result.agrees() ? "pass"
                                                                 : "fail"}};
  if (result.error) {
    object["error"] = result.error->what();
    return object;
  }
  object.update({{"source_rows", result.source_rows},
                 {"missing", result.missing},
                 {"extra", result.extra},
                 {"different", result.different},
                 {"rejected", result.rejected}});
  return object;
}

void print_reconciliations(const std::vector<pipeline::Reconciliation>& results) {
  std::vector<std::vector<std::string>> rows;
  for (const pipeline::Reconciliation& result : results) {
    if (result.error) continue;
    rows.push_back({result.table, format_count(result.source_rows), format_count(result.missing),
                    format_count(result.extra), format_count(result.different), format_count(result.rejected),
                    result.agrees() ? "pass" : "fail"});
  }
  if (rows.empty()) return;
  print_list({{"table"},
              {"source rows", true},
              {"missing", true},
              {"extra", true},
              {"different", true},
              {"rejected", true},
              {"outcome"}},
             rows);
}

}  // namespace

int resync_command(const GlobalOptions& global, const RepairOptions& options) {
  Workspace workspace(global);
  const TableConfigs tables = live_tables_named(workspace.project(), options.table);
  std::vector<std::string> selectors;
  for (const project::TableConfig* config : tables)
    selectors.push_back(project::bronze_table(config->name).full() + "+");
  pipeline::Repair repair{
      .audit = {.action = "resync",
                .table = tables.size() == 1 ? project::bronze_table(tables.front()->name).full() : options.table},
      .prepare = [&](const observe::RunContext& run) { ingest::request_resync(run, tables); }};
  return run_repair(workspace, options, selectors, std::move(repair));
}

int reconcile_command(const GlobalOptions& global, const CheckOptions& options) {
  Workspace workspace(global);
  const project::Project& project = workspace.project();
  TableConfigs tables;
  for (const std::string& name : options.tables) tables.append_range(live_tables_named(project, name));
  for (const project::TableConfig& config : project.tables) {
    const bool is_mirror = config.source.is_database() && (config.merges_by_key() || config.key.empty());
    if (options.tables.empty() && is_mirror) tables.push_back(&config);
  }
  if (tables.empty()) throw Error(ErrorKind::kUsage, "no table of the project follows a database");

  ThreadExecutor executor(pipeline::thread_count(project));
  std::vector<pipeline::Reconciliation> results;
  {
    RunDisplay display(/*print_steps=*/false, /*is_plan=*/false);
    results = pipeline::reconcile(project, workspace.lake(), tables, executor, display);
  }
  int status = std::ranges::all_of(results, &pipeline::Reconciliation::agrees) ? kExitDone : kExitHeld;
  auto listed = nlohmann::ordered_json::array();
  for (pipeline::Reconciliation& result : results) {
    listed.push_back(reconciliation_as_json(result));
    if (!result.error) continue;
    result.error->add_context(result.table);
    print_error(*result.error);
    status = kExitFailed;
  }
  options.json ? print_json({{"tables", listed}}) : print_reconciliations(results);
  return status;
}

nlohmann::ordered_json sources_as_json(const project::Project& project) {
  auto listed = nlohmann::ordered_json::array();
  for (const project::DatabaseSource& source : project.sources) {
    nlohmann::ordered_json entry = {{"source", source.name}, {"slot", source.slot},       {"state", "unreachable"},
                                    {"lag_bytes", nullptr},  {"retained_bytes", nullptr}, {"error", nullptr}};
    try {
      const auto slot = source::PostgresDatabase(source).slot();
      entry["state"] = slot ? slot->state() : "absent";
      if (slot) entry.update({{"lag_bytes", slot->lag_bytes}, {"retained_bytes", slot->retained_bytes}});
    } catch (const Error& error) {
      entry["error"] = error.what();
    }
    listed.push_back(std::move(entry));
  }
  return listed;
}

void print_sources(const nlohmann::ordered_json& sources) {
  if (sources.empty()) return;
  const auto size = [](const auto& bytes) {
    return bytes.is_null() ? "" : format_byte_size(bytes.template get<int64_t>());
  };
  std::vector<std::vector<std::string>> rows;
  for (const auto& entry : sources) {
    rows.push_back({entry["source"].get<std::string>(), entry["slot"].get<std::string>(),
                    entry["state"].get<std::string>(), size(entry["lag_bytes"]), size(entry["retained_bytes"])});
  }
  print_list({{"source"}, {"slot"}, {"state"}, {"lag", true}, {"log kept", true}}, rows);
  for (const auto& entry : sources) {
    if (!entry["error"].is_null()) std::println("  {}", printable(entry["error"].get<std::string>()));
  }
  std::println();
}

}  // namespace tarn::cli
