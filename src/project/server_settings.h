#pragma once

#include <filesystem>

#include "project/connections.h"
#include "project/value_reader.h"

namespace tarn::project {

/// The section `server`. Its relative paths start at `root`.
ServerSettings read_server_settings(ValueReader& reader, const YamlNode* node, const std::filesystem::path& root);

}  // namespace tarn::project
