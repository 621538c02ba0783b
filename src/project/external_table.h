#pragma once

#include <optional>

#include "project/project.h"
#include "project/value_reader.h"

namespace tarn::project {

/// From a file with the key `external`. The project's tables and models must have been read.
std::optional<ExternalTable> read_external_table(ValueReader& reader, const YamlNode& file, const YamlNode& defaults,
                                                 const Project& project);

}  // namespace tarn::project
