#pragma once

#include "project/check_set.h"
#include "project/yaml.h"

namespace tarn::project {

/// Adds the checks of a Great Expectations suite, of version 0.x or 1.x.
void read_expectation_suite(const YamlNode& file, const catalog::TableName& table, CheckSet& checks);

}  // namespace tarn::project
