#pragma once

#include "project/lake_layout.h"
#include "project/table_config.h"
#include "project/value_reader.h"

namespace tarn::project {

/// A table file laid over the project's `defaults`. The caller gives it its name.
TableConfig read_table(ValueReader& reader, const YamlNode& file, const YamlNode& defaults, const LakePaths& lake);

}  // namespace tarn::project
