#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "project/check_set.h"
#include "project/project_folder.h"

namespace tarn::project {

/// The `checks` key of a table's or model's file, or else of the project's defaults.
struct ListedChecks {
  catalog::TableName table;
  YamlNode list;
};

/// Adds the listed checks, those of the files that they attach, and those of the files in checks/.
void read_project_checks(std::span<const ListedChecks> listed, const ProjectFolder& folder, CheckSet& checks);

/// The checks of one file in any language, which need not be in the project; a relative path starts at the current
/// folder. With a `table`, only those for it: a file that names no table is taken to be about it. Throws as
/// load_project() does.
ChecksByTable read_check_file(const Project& project, const std::filesystem::path& file,
                              const std::optional<catalog::TableName>& table);

}  // namespace tarn::project
