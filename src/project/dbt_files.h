#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "project/project.h"
#include "project/project_folder.h"

// What dbt's schema.yml files say of the project's tables and models. Their tests are for dbt_checks.h.
namespace tarn::project {

bool is_dbt_file(const YamlNode& file);

/// Those of models/ and checks/.
std::vector<YamlNode> find_dbt_files(const ProjectFolder& folder);

/// Records the tables that `sources` name, and gives the project's tables the descriptions of sources and seeds.
void declare_dbt_tables(std::span<const YamlNode> files, Project& project, Problems& problems);

/// What the files say of each model, as keys of a model's own file, by its name in lower case.
std::map<std::string, YamlNode> dbt_model_keys(std::span<const YamlNode> files, Problems& problems);

/// The table that an entry of a source's `tables` stands for.
catalog::TableName dbt_source_table(const YamlNode& source, const YamlNode& table, const Project& project);

}  // namespace tarn::project
