#include "observe/watched_tables.h"

#include <format>

namespace tarn::observe {

WatchedTables watched_tables(const project::Project& project) {
  WatchedTables tables;
  const auto named = [](std::string_view space, const std::string& name) { return std::format("{}.{}", space, name); };
  const auto watch = [&](const std::string& name, const project::TableSettings& settings, const std::string& step) {
    const auto property = [&](std::string_view key) {
      const auto found = settings.properties.find(key);
      return found == settings.properties.end() ? "" : found->second;
    };
    tables[name] = {.owner = property("owner"), .runbook = property("tarn.runbook"), .written_by = step};
  };
  for (const project::TableConfig& config : project.tables) {
    const std::string bronze = named(project::kBronze, config.name);
    const std::string silver = named(project::kSilver, config.name);
    watch(bronze, config.settings, bronze);
    watch(named(project::kQuarantine, config.name), config.settings, bronze);
    watch(silver, config.settings, silver);
    if (config.history) watch(silver + "_history", config.settings, silver);
    tables[silver].slo = config.settings.slo;
  }
  for (const project::ModelConfig& model : project.models) {
    const std::string gold = named(project::kGold, model.name);
    watch(gold, model.settings, gold);
    tables[gold].slo = model.settings.slo;
  }
  for (const auto& [name, checks] : project.checks) {
    for (const project::Check& check : checks) tables[name.full()].checks.insert(check.name);
  }
  return tables;
}

}  // namespace tarn::observe
