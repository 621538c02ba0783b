#pragma once

#include <optional>
#include <string>

#include "project/check_set.h"
#include "project/yaml.h"

namespace tarn::project {

/// Adds one item of a `data_tests` list. `column` is SQL, if the list is a column's.
void read_dbt_test(const YamlNode& item, const catalog::TableName& table, const std::optional<std::string>& column,
                   CheckSet& checks);

}  // namespace tarn::project
