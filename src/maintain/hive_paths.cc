#include "maintain/hive_paths.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "base/binary_text.h"
#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "iceberg/json.h"

namespace tarn::maintain {
namespace {

using iceberg::TypeKind;

constexpr std::string_view kHiveNull = "__HIVE_DEFAULT_PARTITION__";

/// A `%` that starts no escape stands for itself, and so does `+`.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' && at + 2 < text.size() ? decode_hex(text.substr(at + 1, 2)) : std::nullopt;
    decoded += byte ? byte->front() : text[at];
    if (byte) at += 2;
  }
  return decoded;
}

std::optional<iceberg::Value> parse_hive_integer(const iceberg::Type& type, std::string_view text) {
  int64_t number = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || rest != text.end() ||
      (type.kind == TypeKind::kInt && number != static_cast<int32_t>(number))) {
    return std::nullopt;
  }
  return number;
}

bool is_spelled_as(const iceberg::Type& type, const std::string& text) {
  const auto value = parse_hive_value(type, text);
  if (!value || iceberg::is_null(*value)) return value.has_value();
  if (type.kind != TypeKind::kTimestamp) return format_value(type, *value) == text;
  const auto time = parse_timestamp(text);
  return time && time->has_time && !time->has_offset && time->nanos % 1000 == 0;
}

}  // namespace

bool is_hidden_path(std::string_view relative_path) {
  return std::ranges::any_of(std::views::split(relative_path, '/'), [](auto part) {
    const std::string_view name(part);
    return name.starts_with('.') || (name.starts_with('_') && !name.contains('='));
  });
}

std::vector<HiveValue> hive_values(std::string_view relative_path) {
  std::vector<HiveValue> values;
  for (const auto part : std::views::split(relative_path.substr(0, relative_path.rfind('/') + 1), '/')) {
    const std::string_view name(part);
    const size_t equals = name.find('=');
    if (equals == std::string_view::npos || equals == 0) continue;
    const std::string_view text = name.substr(equals + 1);
    values.push_back({percent_decoded(name.substr(0, equals)),
                      text == kHiveNull ? std::nullopt : std::optional(percent_decoded(text))});
  }
  return values;
}

iceberg::Type infer_hive_type(std::span<const std::string> texts) {
  const bool has_value =
      std::ranges::any_of(texts, [](const std::string& text) { return !text.empty() && text != "NULL"; });
  for (const TypeKind kind : {TypeKind::kInt, TypeKind::kLong, TypeKind::kDate, TypeKind::kTimestamp}) {
    if (has_value &&
        std::ranges::all_of(texts, [&](const std::string& text) { return is_spelled_as({.kind = kind}, text); })) {
      return {.kind = kind};
    }
  }
  return {.kind = TypeKind::kString};
}

std::optional<iceberg::Value> parse_hive_value(const iceberg::Type& type, const std::string& text) {
  if (type.kind == TypeKind::kBinary) return text;
  if (!is_utf8(text)) return std::nullopt;
  if (type.kind == TypeKind::kString) return text;
  if (text.empty() || text == "NULL") return iceberg::Value();
  if (type.kind == TypeKind::kInt || type.kind == TypeKind::kLong) return parse_hive_integer(type, text);
  const bool is_bare_in_json =
      type.kind == TypeKind::kBoolean || type.kind == TypeKind::kFloat || type.kind == TypeKind::kDouble;
  try {
    return value_from_json(type, is_bare_in_json ? lower_case(text) : iceberg::dump_json(text));
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tarn::maintain
