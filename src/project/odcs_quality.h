#pragma once

#include "project/check_set.h"
#include "project/yaml.h"

namespace tarn::project {

/// Adds the `quality` rules of an ODCS object and of its top-level properties. Those whose meaning the standard leaves
/// to a reader or a vendor are warnings.
void read_odcs_quality(const YamlNode& object, const catalog::TableName& table, CheckSet& checks);

}  // namespace tarn::project
