// The part of JsonCells that reads the forms which Kafka Connect and Debezium give to some values.

#include <algorithm>
#include <array>
#include <format>

#include "base/calendar.h"
#include "decode/json_cells.h"

namespace tarn::decode {

using iceberg::TypeKind;

ObjectForm JsonCells::object_form_of(const Column& column) const {
  if (column.type.is_nested()) return ObjectForm::kNone;
  if (column.coding.object_form != ObjectForm::kNone) return column.coding.object_form;
  const TypeKind kind = column.kind();
  const bool is_number =
      kind == TypeKind::kInt || kind == TypeKind::kLong || kind == TypeKind::kFloat || kind == TypeKind::kDouble;
  const bool takes_decimal = is_number && column.typing == Typing::kDeclared && rows_.dialect() == Dialect::kDebezium;
  return kind == TypeKind::kDecimal || takes_decimal ? ObjectForm::kScaledDecimal : ObjectForm::kNone;
}

/// Debezium's form for a number with no fixed scale: {"scale": 2, "value": "/2o="}.
bool JsonCells::read_scaled_decimal(json::object& object, Column& column) {
  constexpr int64_t kMaxScale = 1000;
  int64_t scale = 0;
  Scalar written{.kind = ScalarKind::kString};
  std::optional<Scalar> decimal;
  std::string bytes;
  if (object["scale"].get(scale) == simdjson::SUCCESS && object["value"].get(written.text) == simdjson::SUCCESS &&
      scale >= -kMaxScale && scale <= kMaxScale) {
    const Coding coding{project::ValueEncoding::kBase64, TypeKind::kDecimal, static_cast<int>(scale)};
    decimal = decode_value(written, coding, bytes);
  }
  if (!decimal) {
    malformed_ = true;
    return rows_.fail(&column, "is an object, but not the `scale` and `value` of a decimal of at most 1,000 digits");
  }
  return rows_.put(column, *decimal);
}

/// A date or time under `time.precision.mode=structured`, which is put as its ISO text.
bool JsonCells::read_calendar_fields(json::object& object, Column& column) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"year", "month", "day", "hour", "minute", "second", "nanos", "offsetSeconds"});
  std::array<int64_t, kNames.size()> parts{};
  std::string text;
  for (auto entry : object) {
    json::field& field = entry.value_unsafe();
    if (!check(entry.error())) return false;
    const std::string_view name = field.escaped_key();
    Scalar value;
    if (!read_scalar(field.value(), value)) return false;
    if (name == "specialValue" && value.is_text()) text = value.text == "NEGATIVE_INFINITY" ? "-infinity" : "infinity";
    const auto* known = std::ranges::find(kNames, name);
    if (known == kNames.end() || value.kind == ScalarKind::kNull) continue;
    const auto number = to_integer(value, Reading::kStrict);
    if (!number) return rows_.fail(&column, std::format("has a `{}` that is not a whole number", name));
    parts[known - kNames.begin()] = *number;
  }
  if (text.empty()) {
    const auto [year, month, day, hour, minute, second, nanos, offset] = parts;
    const TypeKind meaning = column.coding.meaning;
    if (meaning != TypeKind::kTime) text = std::format("{:04}-{:02}-{:02}", year, month, day);
    if (meaning != TypeKind::kTime && meaning != TypeKind::kDate) text += 'T';
    if (meaning != TypeKind::kDate) text += std::format("{:02}:{:02}:{:02}.{:09}", hour, minute, second, nanos);
    const auto local = parse_timestamp(text);
    if (meaning == TypeKind::kTimestampTz && local && offset > -86'400 && offset < 86'400) {
      return rows_.put(column,
                       {.kind = ScalarKind::kTimestampTz, .integer = local->micros() - offset * kMicrosPerSecond});
    }
  }
  return rows_.put(column, {.kind = ScalarKind::kString, .text = text});
}

/// A map whose keys are not text is an array of [key, value].
bool JsonCells::read_pairs(json::array array, Column& column, int depth) {
  for (auto entry : array) {
    json::array pair;
    if (!check(entry.get_array().get(pair))) return false;
    size_t parts = 0;
    for (auto part : pair) {
      json::value value;
      if (!check(part.get(value)) || (parts < 2 && !read_value(value, *column.children[parts], depth + 1)))
        return false;
      ++parts;
    }
    if (parts != 2 || !column.children[0]->buffer.last_is_valid()) {
      return rows_.fail(&column, "has an entry that is not a key and a value");
    }
  }
  column.buffer.append_list(column.children[0]->buffer.length());
  return true;
}

}  // namespace tarn::decode
