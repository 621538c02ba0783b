#pragma once

#include <filesystem>
#include <string_view>

#include "base/error.h"
#include "catalog/catalog.h"

namespace tarn::catalog {

/// Iceberg's locations are absolute, so a copy of a lake folder still points into the original. This says whether
/// `location` lies in `old_folder`, where a catalog file once was, although that file is now in `new_folder`.
bool is_left_behind(std::string_view location, const std::filesystem::path& old_folder,
                    const std::filesystem::path& new_folder);

/// Says that a table still points at the place that its lake was copied or moved from, and what mends that.
Error moved_lake_error(const TableName& name, std::string_view from, std::string_view to);

/// Whether `path` is `folder` or below it, going by their spelling.
bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Absolute, and with symbolic links followed as far as the path exists.
std::filesystem::path resolved_path(const std::filesystem::path& path);

}  // namespace tarn::catalog
