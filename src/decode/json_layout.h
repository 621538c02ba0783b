#pragma once

#include <optional>
#include <string_view>

#include "io/byte_source.h"

namespace tarn::decode {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

enum class JsonLayout {
  kLines,   // one value a line
  kValues,  // arrays of values, values that span lines, or values with no line end between them
};

/// By the start of a file's text.
JsonLayout json_layout_of(io::ByteSource& text);

/// Of the object that `text` starts with, by its braces alone. Nothing if there is none, or it is not closed.
std::optional<size_t> size_of_json_object(std::string_view text);

bool is_well_formed_json(std::string_view text);

/// Whether a file's last line, which has no line end, is a value that its writer has yet to finish.
bool is_unfinished_json(std::string_view last_line);

}  // namespace tarn::decode
