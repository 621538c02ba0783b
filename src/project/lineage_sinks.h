#pragma once

#include "project/project.h"
#include "project/value_reader.h"

namespace tarn::project {

/// Reads the `lineage` section, which may be absent. The project has its root and its name already.
LineageSinks read_lineage_sinks(ValueReader& reader, const YamlNode* node, const Project& project);

}  // namespace tarn::project
