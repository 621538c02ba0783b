#pragma once

#include "project/yaml.h"

// The keys that each file may have, at every depth. Values are not looked at, so no `${VAR}` is needed.
namespace tarn::project {

/// `tarn.yml`, with its defaults and all its environments.
void check_project_keys(const YamlNode& file, Problems& problems);
void check_table_keys(const YamlNode& file, Problems& problems);
void check_model_keys(const YamlNode& file, Problems& problems);
void check_external_keys(const YamlNode& file, Problems& problems);
void check_policy_keys(const YamlNode& file, Problems& problems);

}  // namespace tarn::project
