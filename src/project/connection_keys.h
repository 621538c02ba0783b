#pragma once

#include "project/project.h"
#include "project/value_reader.h"

namespace tarn::project {

/// `sources`. The project's name must have been read.
void read_sources(ValueReader& reader, const YamlNode* node, Project& project);

}  // namespace tarn::project
