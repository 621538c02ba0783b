#pragma once

#include <filesystem>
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
/// folder. With `tables`, only those for them: a file that names no table is taken to be about each. Throws as
/// load_project() does, and if there are none.
ChecksByTable read_check_file(const Project& project, const std::filesystem::path& file,
                              std::span<const catalog::TableName> tables);

}  // namespace tarn::project
