#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "project/yaml.h"

namespace tarn::project {

/// A call whose arguments are literals, such as `config(unique_key=['a', 'b'])`.
struct JinjaCall {
  std::string function;
  std::vector<std::string> arguments;            // those without a name
  YamlNode named{.kind = YamlNode::Kind::kMap};  // the others
};

/// Takes one from the start of `text`, with the white space around it. Nothing if there is none, and `text` is then
/// left as it was.
std::optional<JinjaCall> take_jinja_call(std::string_view& text, const Place& place);

/// The letters, digits and underscores that `text` starts with.
std::string_view leading_word(std::string_view text);
std::string_view without_leading_space(std::string_view text);

}  // namespace tarn::project
