#pragma once

#include <simdjson.h>

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decode/scalar.h"

namespace tarn::decode {

/// A JSON value that is no object or array.
struct JsonToken {
  std::string_view written;
  std::string_view text;  // of a string or a number, as a Scalar has it
  int64_t integer = 0;    // of a boolean, or if `is_integer`
  ScalarKind kind = ScalarKind::kNull;
  bool is_integer = false;

  Scalar scalar() const { return {.kind = kind, .text = text, .integer = kind == ScalarKind::kBoolean ? integer : 0}; }
};

/// What stands around some of the values of a well-formed JSON text. A program writes that alike in nearly every
/// record.
class JsonShape {
 public:
  /// `values` are views of scalars in `text`, in order.
  JsonShape(std::string_view text, std::span<const std::string_view> values);

 private:
  friend class ShapeMatcher;

  std::string gaps_;  // one before each value and one after the last, with padding
  std::vector<uint32_t> gap_sizes_;
};

class ShapeMatcher {
 public:
  ShapeMatcher();

  /// Whether the text is well-formed, and has this shape with any scalars in it. kJsonPadding must be readable after
  /// it.
  bool match(const JsonShape& shape, std::string_view text);
  /// Those scalars. They are good until the next match().
  const JsonToken* values() const { return values_.data(); }

 private:
  // These give the end of the value, or null if none starts there.
  const char* scan_value(const char* start, JsonToken& token);
  const char* scan_string(const char* start, JsonToken& token);
  bool unescape(JsonToken& token);

  simdjson::ondemand::parser unescaper_;
  std::string_view text_;
  std::vector<JsonToken> values_;
  std::string unescaped_;  // each string is at its offset in `text_`
};

}  // namespace tarn::decode
