#pragma once

#include "project/check_set.h"
#include "project/yaml.h"

namespace tarn::project {

/// Adds a check for each of the `constraints` in a model's `schema`, which may be null, and for each required column of
/// a view. A table cannot store a null in such a column, and so needs none.
void add_contract_checks(const ModelConfig& model, const YamlNode* schema, CheckSet& checks);

}  // namespace tarn::project
