#pragma once

#include <filesystem>

#include "project/project.h"
#include "project/value_reader.h"

namespace tarn::project {

/// `catalog`, among the project's `settings`. `usual_file` is SQLite's, unless that names another.
void read_catalog(ValueReader& reader, const YamlNode& settings, const std::filesystem::path& usual_file,
                  Project& project);

}  // namespace tarn::project
