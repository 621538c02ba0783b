#pragma once

#include <string>
#include <string_view>

namespace tarn::project {

/// The JSON Schema (draft 7) of a kind of file: "project", "table", "model" or "policies". It judges keys and the forms
/// of values. It requires no key, since `defaults` or an environment may give any.
std::string yaml_schema(std::string_view kind);

}  // namespace tarn::project
