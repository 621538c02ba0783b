#pragma once

#include <map>
#include <string>
#include <vector>

#include "project/project.h"
#include "project/project_folder.h"

namespace tarn::project {

/// The property that lists the names in a model's `schema`, as a JSON array.
constexpr const char* kContractProperty = "tarn.contract";

/// Adds the files of models/ to the project, whose tables must have been read. Of `defaults`, those that apply to
/// models are taken. Gives each model's keys, in the order of `project.models`: its YAML file and config() laid over
/// its `dbt_keys` and those defaults.
std::vector<YamlNode> read_models(const ProjectFolder& folder, const YamlNode& defaults,
                                  const std::map<std::string, YamlNode>& dbt_keys, Project& project,
                                  Problems& problems);

}  // namespace tarn::project
