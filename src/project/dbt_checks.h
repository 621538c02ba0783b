#pragma once

#include "project/check_set.h"
#include "project/yaml.h"

namespace tarn::project {

/// Adds the tests, constraints and source freshness of a dbt schema.yml, and refuses the keys that tarn does not read.
void read_dbt_checks(const YamlNode& file, CheckSet& checks);

}  // namespace tarn::project
