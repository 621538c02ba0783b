#pragma once

#include <filesystem>
#include <string_view>

#include "project/connections.h"
#include "project/value_reader.h"

namespace tarn::project {

/// Where an identity provider sends a browser back to.
constexpr std::string_view kOidcCallbackPath = "/api/session/oidc/callback";

/// The section `server`. Its relative paths start at `root`.
ServerSettings read_server_settings(ValueReader& reader, const YamlNode* node, const std::filesystem::path& root);

}  // namespace tarn::project
