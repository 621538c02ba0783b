#include "decode/conversion.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/calendar.h"
#include "base/ids.h"
#include "base/text.h"

namespace tarn::decode {
namespace {

using enum ScalarKind;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <typename Number>
bool parse_whole_text(std::string_view text, Number& number) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size();
}

std::optional<double> parse_floating(std::string_view text) {
  double number = 0;
  return parse_whole_text(text, number) ? std::optional(number) : std::nullopt;
}

bool is_non_finite(std::string_view text) { return text == "NaN" || text == "Infinity" || text == "-Infinity"; }

/// Years 0 to 9999, which every engine reads. Postgres's `infinity` arrives as a number far outside them.
bool is_in_calendar(int64_t days) { return days >= -719'528 && days <= 2'932'896; }

bool holds_exactly(double floating, Int128 integer) { return static_cast<Int128>(floating) == integer; }

/// Whether a double keeps all that the text says. In a cell, "1E5" is taken for a code.
bool is_plain_floating(const Scalar& value, double parsed) {
  constexpr size_t kSafeDigits = 15;
  constexpr int kPrintedDigits = 17;
  const std::string_view text = value.text;
  if (!starts_like_number(text)) return false;
  const size_t exponent = text.find_first_of("eE");
  const bool has_point = text.contains('.');
  if (exponent != std::string_view::npos) return value.kind == kNumber || has_point || !is_digit(text[exponent + 1]);
  if (text.size() <= kSafeDigits) return true;
  if (!has_point) {
    const auto integer = parse_decimal(text, 0);
    return integer && holds_exactly(parsed, *integer);
  }
  if (value.kind == kNumber) return true;
  const size_t first = text.find_first_of("123456789");
  if (first == std::string_view::npos) return true;
  return std::ranges::count_if(text.substr(first, text.find_last_of("123456789") - first + 1), is_digit) <=
         kPrintedDigits;
}

std::optional<Int128> to_unscaled(const Scalar& value, int scale) {
  switch (value.kind) {
    case kNumber:
    case kString:
    case kCell: return parse_decimal(trim(value.text), scale);
    case kInteger: return rescale_decimal(value.integer, 0, scale);
    case kDecimal: return rescale_decimal(value.unscaled, value.scale, scale);
    case kFloating: return parse_decimal(to_string(value), scale);
    default: return std::nullopt;
  }
}

}  // namespace

bool starts_like_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || !(is_digit(text[0]) || text[0] == '.')) return false;
  return text[0] != '0' || text.size() == 1 || !is_digit(text[1]);
}

std::optional<bool> to_boolean(const Scalar& value, Reading reading) {
  if (value.kind == kBoolean) return value.integer != 0;
  if (reading == Reading::kStrict) {
    if (value.kind == kCell && equal_ignoring_case(value.text, "true")) return true;
    if (value.kind == kCell && equal_ignoring_case(value.text, "false")) return false;
    return std::nullopt;
  }
  const std::string word = lower_case(trim(to_string(value)));
  if (word == "true" || word == "t" || word == "yes" || word == "y" || word == "1") return true;
  if (word == "false" || word == "f" || word == "no" || word == "n" || word == "0") return false;
  return std::nullopt;
}

std::optional<int64_t> to_integer(const Scalar& value, Reading reading) {
  if (value.kind == kInteger) return value.integer;
  if ((value.kind == kNumber || value.kind == kCell) && starts_like_number(value.text)) {
    int64_t integer = 0;
    if (parse_whole_text(value.text, integer)) return integer;
  }
  if (reading == Reading::kStrict) return std::nullopt;
  const auto wide = to_unscaled(value, 0);
  return wide && *wide == static_cast<int64_t>(*wide) ? std::optional(static_cast<int64_t>(*wide)) : std::nullopt;
}

std::optional<double> to_floating(const Scalar& value, Reading reading) {
  switch (value.kind) {
    case kFloating: return value.floating;
    case kInteger:
    case kDecimal: return to_floating({.kind = kCell, .text = to_string(value)}, reading);
    case kNumber:
    case kString:
    case kCell: break;
    default: return std::nullopt;
  }
  if (reading == Reading::kLenient) {
    const std::string_view text = trim(value.text);
    return parse_floating(text.substr(text.starts_with('+') ? 1 : 0));
  }
  const auto parsed = parse_floating(value.text);
  if (!parsed || is_non_finite(value.text)) return parsed;
  return value.kind != kString && is_plain_floating(value, *parsed) ? parsed : std::nullopt;
}

std::optional<Int128> to_decimal(const Scalar& value, int precision, int scale) {
  const auto unscaled = to_unscaled(value, scale);
  return unscaled && fits_precision(*unscaled, precision) ? unscaled : std::nullopt;
}

std::optional<int32_t> to_date(const Scalar& value, Reading reading) {
  if (value.kind == kDate) {
    return is_in_calendar(value.integer) ? std::optional(static_cast<int32_t>(value.integer)) : std::nullopt;
  }
  if (value.is_text()) {
    if (const auto days = parse_date(value.text)) return days;
  }
  if (reading == Reading::kStrict) return std::nullopt;
  const auto micros = to_timestamp(value, false, reading);
  if (!micros || *micros % kMicrosPerDay != 0) return std::nullopt;
  return static_cast<int32_t>(*micros / kMicrosPerDay);
}

std::optional<int64_t> to_time(const Scalar& value) {
  if (value.is_text()) return parse_time(trim(value.text));
  if (value.kind != kTime || value.integer < 0 || value.integer >= kMicrosPerDay) return std::nullopt;
  return value.integer;
}

std::optional<int64_t> to_timestamp(const Scalar& value, bool with_zone, Reading reading) {
  if (value.is_text()) {
    const bool strict = reading == Reading::kStrict;
    const auto parsed = parse_timestamp(strict ? value.text : trim(value.text));
    if (!parsed || (strict && parsed->has_time && parsed->has_offset != with_zone)) return std::nullopt;
    return parsed->micros();
  }
  if (value.kind == kDate && is_in_calendar(value.integer)) return value.integer * kMicrosPerDay;
  const bool is_timestamp = value.kind == kTimestamp || value.kind == kTimestampTz;
  if (is_timestamp && is_in_calendar(floor_divide(value.integer, kMicrosPerDay))) return value.integer;
  return std::nullopt;
}

std::optional<std::string_view> to_text(const Scalar& value, Reading reading, std::string& scratch) {
  if (value.is_text()) return value.text;
  if (reading == Reading::kStrict) return std::nullopt;
  if (value.kind == kBytes) return is_utf8(value.text) ? std::optional(value.text) : std::nullopt;
  scratch = to_string(value);
  return scratch;
}

std::optional<std::string_view> to_uuid(const Scalar& value, std::string& scratch) {
  if (value.kind == kBytes && value.text.size() == 16) return value.text;
  auto bytes = value.is_text() ? parse_uuid(trim(value.text)) : std::nullopt;
  if (!bytes) return std::nullopt;
  scratch = std::move(*bytes);
  return scratch;
}

}  // namespace tarn::decode
