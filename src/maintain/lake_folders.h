#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "project/project.h"

namespace tarn::maintain {

/// Without its last part.
std::string parent_location(std::string_view location);

/// Whether the location is this folder or lies below it, with local links followed.
bool is_in_folder(const std::string& location, const std::string& folder);

/// The folders that `warehouse` names: one, or one for each zone.
std::vector<std::string> warehouse_locations(const project::Project& project);

/// The name of a table whose source's files may lie in the folder.
std::optional<std::string> source_within(const project::Project& project, const std::string& folder);

/// Throws kUsage if a backup's folder lies in the warehouse, in a table's folder, or among a source's files.
void refuse_backup_in_use(const project::Project& project, std::span<const catalog::Pointer> pointers,
                          const std::string& folder);

}  // namespace tarn::maintain
