#include "observe/watched_tables.h"

#include "project/table_names.h"

namespace tarn::observe {

WatchedTables watched_tables(const project::Project& project) {
  WatchedTables tables;
  const auto watch = [&](const std::string& name, const project::TableSettings& settings, const std::string& step) {
    const auto property = [&](std::string_view key) {
      const auto found = settings.properties.find(key);
      return found == settings.properties.end() ? "" : found->second;
    };
    tables[name] = {.owner = property("owner"), .runbook = property("tarn.runbook"), .written_by = step};
  };
  for (const project::TableConfig& config : project.tables) {
    const std::string bronze = project::bronze_table(config.name).full();
    const std::string silver = project::silver_table(config.name).full();
    watch(bronze, config.settings, bronze);
    watch(project::quarantine_table(config.name).full(), config.settings, bronze);
    watch(silver, config.settings, silver);
    if (config.history) watch(project::history_table(config.name).full(), config.settings, silver);
    tables[silver].slo = config.settings.slo;
  }
  for (const project::ModelConfig& model : project.models) {
    const std::string gold = project::gold_table(model.name).full();
    watch(gold, model.settings, gold);
    tables[gold].slo = model.settings.slo;
  }
  for (const project::ExternalTable& external : project.external_tables)
    watch(external.name.full(), external.settings, "");
  for (const project::Role& role : project.policy.roles) {
    if (role.budget)
      tables[budget_subject(role.name)] = {.owner = role.budget->owner, .daily_scan_bytes = role.budget->daily_bytes};
  }
  for (const auto& [name, checks] : project.checks) {
    for (const project::Check& check : checks) tables[name.full()].checks.insert(check.name);
  }
  return tables;
}

}  // namespace tarn::observe
