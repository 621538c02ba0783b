#include "decode/inference.h"

#include <algorithm>
#include <unordered_map>

#include "base/calendar.h"
#include "base/text.h"
#include "decode/conversion.h"

namespace tarn::decode {
namespace {

using iceberg::Type;
using iceberg::TypeKind;

TypeKind infer_from_text(std::string_view text) {
  const auto parsed = parse_timestamp(text);
  if (!parsed) return TypeKind::kString;
  if (!parsed->has_time) return TypeKind::kDate;
  return parsed->has_offset ? TypeKind::kTimestampTz : TypeKind::kTimestamp;
}

TypeKind infer_from_cell(const Scalar& cell) {
  if (cell.text.empty()) return TypeKind::kUnknown;
  if (to_integer(cell, Reading::kStrict)) return TypeKind::kLong;
  // Digits alone that overflow a long are an identifier, even where a double happens to hold them.
  const bool only_digits = cell.text.find_first_not_of("-0123456789") == std::string_view::npos;
  if (!only_digits && to_floating(cell, Reading::kStrict)) return TypeKind::kDouble;
  if (to_boolean(cell, Reading::kStrict)) return TypeKind::kBoolean;
  return infer_from_text(cell.text);
}

bool is_exact_number(TypeKind kind) {
  return kind == TypeKind::kInt || kind == TypeKind::kLong || kind == TypeKind::kDecimal;
}

bool is_number(TypeKind kind) { return is_exact_number(kind) || kind == TypeKind::kFloat || kind == TypeKind::kDouble; }

bool is_date_or_timestamp(TypeKind kind) {
  return kind == TypeKind::kDate || kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampTz;
}

bool is_written_as_text(TypeKind kind) { return kind == TypeKind::kString || is_date_or_timestamp(kind); }

int digits_before_point(const Type& type) {
  if (type.kind == TypeKind::kDecimal) return type.precision - type.scale;
  return type.kind == TypeKind::kInt ? 10 : 19;
}

Type common_number(const Type& left, const Type& right) {
  if (!is_exact_number(left.kind) || !is_exact_number(right.kind)) return {.kind = TypeKind::kDouble};
  if (left.kind != TypeKind::kDecimal && right.kind != TypeKind::kDecimal) return {.kind = TypeKind::kLong};
  const int scale = std::max(left.scale, right.scale);
  const int precision = std::max(digits_before_point(left), digits_before_point(right)) + scale;
  return Type::decimal(std::min(precision, kMaxDecimalPrecision), scale);
}

void widen_struct(Type& shape, const Type& seen, OnClash on_clash) {
  std::unordered_map<std::string, size_t> places;
  for (size_t i = 0; i < shape.fields.size(); ++i) places.emplace(lower_case(shape.fields[i].name), i);
  for (const iceberg::Field& field : seen.fields) {
    const auto [place, is_new] = places.emplace(lower_case(field.name), shape.fields.size());
    if (is_new) shape.fields.push_back({.name = field.name});
    widen_shape(shape.fields[place->second].type, field.type, on_clash);
  }
}

}  // namespace

Type infer_type(const Scalar& value) {
  switch (value.kind) {
    case ScalarKind::kNumber:
      if (to_integer(value, Reading::kStrict)) return {.kind = TypeKind::kLong};
      if (value.text.find_first_of(".eE") == std::string_view::npos && parse_decimal(value.text, 0)) {
        return Type::decimal(kMaxDecimalPrecision, 0);
      }
      return {.kind = TypeKind::kDouble};
    case ScalarKind::kString: return {.kind = infer_from_text(value.text)};
    case ScalarKind::kCell: return {.kind = infer_from_cell(value)};
    case ScalarKind::kBoolean: return {.kind = TypeKind::kBoolean};
    default: return {};  // null, or from a source that states its types
  }
}

void widen_shape(Type& shape, const Type& seen, OnClash on_clash) {
  if (seen.kind == TypeKind::kUnknown) return;
  if (shape.kind == TypeKind::kUnknown) {
    shape = seen;
  } else if (shape.kind == TypeKind::kStruct && seen.kind == TypeKind::kStruct) {
    widen_struct(shape, seen, on_clash);
  } else if (shape.is_nested() && shape.kind == seen.kind) {
    for (size_t i = 0; i < shape.fields.size(); ++i) widen_shape(shape.fields[i].type, seen.fields[i].type, on_clash);
  } else if (shape.is_nested() || seen.is_nested()) {
    if (!known_part(shape) && known_part(seen)) shape = seen;  // `[]` and `{}` decide nothing
  } else if (shape == seen) {
    return;
  } else if (is_number(shape.kind) && is_number(seen.kind)) {
    shape = common_number(shape, seen);
  } else if (is_date_or_timestamp(shape.kind) && is_date_or_timestamp(seen.kind) &&
             (shape.kind == TypeKind::kDate || seen.kind == TypeKind::kDate)) {
    if (shape.kind == TypeKind::kDate) shape = seen;
  } else if (on_clash == OnClash::kUseString || (is_written_as_text(shape.kind) && is_written_as_text(seen.kind))) {
    shape = {.kind = TypeKind::kString};
  }
}

std::optional<Type> known_part(const Type& shape) {
  if (!shape.is_nested()) return shape.kind == TypeKind::kUnknown ? std::nullopt : std::optional(shape);
  Type known{.kind = shape.kind};
  for (const iceberg::Field& field : shape.fields) {
    auto type = known_part(field.type);
    if (!type && shape.kind != TypeKind::kStruct) return std::nullopt;
    if (!type) continue;
    const bool is_map_key = shape.kind == TypeKind::kMap && known.fields.empty();
    known.fields.push_back({.name = field.name, .type = std::move(*type), .required = is_map_key, .doc = field.doc});
  }
  return known.fields.empty() ? std::nullopt : std::optional(known);
}

int count_fields(const Type& shape) {
  int count = 0;
  for (const iceberg::Field& field : shape.fields) count += 1 + count_fields(field.type);
  return count;
}

const iceberg::Field* find_field(const Type* type, std::string_view name) {
  if (type == nullptr) return nullptr;
  const auto found =
      std::ranges::find_if(type->fields, [&](const auto& field) { return equal_ignoring_case(field.name, name); });
  return found == type->fields.end() ? nullptr : &*found;
}

}  // namespace tarn::decode
