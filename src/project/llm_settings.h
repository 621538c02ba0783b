#pragma once

#include <filesystem>
#include <optional>

#include "llm/settings.h"
#include "project/value_reader.h"

namespace tarn::project {

std::optional<llm::Settings> read_llm_settings(ValueReader& reader, const YamlNode* node,
                                               const std::filesystem::path& root);

}  // namespace tarn::project
