#pragma once

#include "project/project.h"
#include "project/yaml.h"

namespace tarn::project {

/// Adds an `exposures` list in dbt's shape, of `tarn.yml` or of a schema.yml, to the project, whose tables and models
/// must have been read. `list` may be null. Keys that mean nothing to tarn are passed over.
void read_exposures(const YamlNode* list, Project& project, Problems& problems);

}  // namespace tarn::project
