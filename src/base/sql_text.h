#pragma once

#include <string>
#include <string_view>

namespace tarn {

/// Any name, as SQL must spell it: in double quotes.
std::string quote_identifier(std::string_view name);

/// Any text, as an SQL string.
std::string quote_literal(std::string_view text);

}  // namespace tarn
