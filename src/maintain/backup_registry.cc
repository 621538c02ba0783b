#include "maintain/backup_registry.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "maintain/backup.h"

namespace tarn::maintain {
namespace {

/// Followed by the location, so that two commits which add one each lose neither.
constexpr std::string_view kBackupLocationPrefix = "tarn.backup-location.";
constexpr const char* kRestoredFromProperty = "tarn.restored-from";

std::string backup_location_key(const std::string& location) { return std::string(kBackupLocationPrefix) + location; }

}  // namespace

catalog::TableName backup_registry_name() { return {std::string(project::kState), "backups"}; }

std::vector<std::string> backup_locations(catalog::Catalog& catalog) {
  std::vector<std::string> locations;
  const auto registry = catalog.load(backup_registry_name());
  if (!registry) return locations;
  for (const auto& [key, value] : registry->metadata->properties) {
    if (key.starts_with(kBackupLocationPrefix)) locations.push_back(key.substr(kBackupLocationPrefix.size()));
  }
  return locations;
}

catalog::Table remember_backup_location(const observe::RunContext& run, const std::string& location) {
  const table::TableDefinition definition{
      .columns = {{.name = "unused", .type = {.kind = iceberg::TypeKind::kString}}}};
  catalog::Table registry;
  table::replan_on_conflict(run.lake, [&] {
    std::vector<table::TableDraft> drafts;
    drafts.push_back(run.draft(backup_registry_name(), definition));
    drafts.front().set_properties({{backup_location_key(location), "true"}});
    registry = table::commit(run.lake, std::move(drafts)).value().front();
  });
  return registry;
}

void forget_backup_location(const observe::RunContext& run, const std::string& location) {
  const std::vector<std::string> known = backup_locations(run.lake.catalog);
  if (!std::ranges::contains(known, location)) {
    throw Error(ErrorKind::kUsage, std::format("the lake knows of no backup at {}", location),
                known.empty() ? "it has none" : std::format("it knows of {}", join(known, ", ")));
  }
  std::vector<table::TableDraft> drafts;
  drafts.emplace_back(catalog::load_named(run.lake.catalog, backup_registry_name().full()))
      .remove_properties(std::array{backup_location_key(location)});
  table::commit(run.lake, std::move(drafts));
}

void detach_backup_registry(iceberg::TableMetadata& registry, IdSource& ids) {
  registry.uuid = ids.uuid();
  std::erase_if(registry.properties, [](const auto& property) {
    return property.first.starts_with(kBackupLocationPrefix) || property.first == kRestoredFromProperty;
  });
}

void move_backup_locations(iceberg::TableMetadata& registry,
                           const std::function<std::string(const std::string&)>& moved) {
  for (const auto& [key, value] : std::exchange(registry.properties, {})) {
    const bool is_location = key.starts_with(kBackupLocationPrefix);
    registry.properties[is_location ? backup_location_key(moved(key.substr(kBackupLocationPrefix.size()))) : key] =
        value;
  }
}

void mark_registry_as_restored(iceberg::TableMetadata& registry, IdSource& ids, const std::string& backup_id,
                               const std::string& location) {
  registry.uuid = ids.uuid();
  registry.properties[kRestoredFromProperty] = backup_id;
  registry.properties[backup_location_key(location)] = "true";
}

std::optional<std::string> restored_from(const iceberg::TableMetadata& registry) {
  const auto found = registry.properties.find(kRestoredFromProperty);
  return found == registry.properties.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace tarn::maintain
