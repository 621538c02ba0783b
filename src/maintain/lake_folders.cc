#include "maintain/lake_folders.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/error.h"
#include "maintain/reachable.h"
#include "maintain/real_paths.h"
#include "project/lake_layout.h"

namespace tarn::maintain {

std::string parent_location(std::string_view location) { return std::string(location.substr(0, location.rfind('/'))); }

bool is_in_folder(const std::string& location, const std::string& folder) {
  return lies_in(real_path(location), real_path(folder));
}

std::vector<std::string> warehouse_locations(const project::Project& project) {
  std::vector<std::string> zones;
  for (const std::string& location : project.namespace_locations | std::views::values) {
    if (!std::ranges::contains(zones, parent_location(location))) zones.push_back(parent_location(location));
  }
  return zones;
}

std::optional<std::string> source_within(const project::Project& project, const std::string& folder) {
  const project::LakePaths paths(project);
  for (const project::TableConfig& table : project.tables) {
    if (!table.source.path.empty() && paths.may_share_files(table.source.path, file_identity(folder)))
      return table.name;
  }
  return std::nullopt;
}

void refuse_backup_in_use(const project::Project& project, std::span<const catalog::Pointer> pointers,
                          const std::string& folder) {
  const auto refuse = [&](std::string_view where, std::string_view why) {
    throw Error(ErrorKind::kUsage, std::format("a backup at {} would lie {}", parent_location(folder), where),
                std::format("choose a location outside it: {}", why));
  };
  for (const std::string& zone : warehouse_locations(project)) {
    if (is_in_folder(folder, zone)) refuse(std::format("inside the lake, {}", zone), "it would be lost with the lake");
  }
  for (const catalog::Pointer& pointer : pointers) {
    const std::string metadata = parent_location(pointer.metadata_location);
    if (is_in_folder(folder, metadata.ends_with("/metadata") ? parent_location(metadata) : metadata)) {
      refuse(std::format("inside the folder of {}", pointer.name.full()), "upkeep would take its files for orphans");
    }
  }
  if (const auto source = source_within(project, folder)) {
    refuse(std::format("in the source of {}", *source), "its files would be ingested");
  }
}

}  // namespace tarn::maintain
