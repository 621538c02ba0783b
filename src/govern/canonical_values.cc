#include "govern/canonical_values.h"

#include <array>
#include <charconv>
#include <cmath>
#include <format>

#include "base/binary_text.h"
#include "base/calendar.h"
#include "base/decimal.h"
#include "base/error.h"
#include "base/ids.h"
#include "base/text.h"

namespace tarn::govern {
namespace {

void append_digits(std::string& text, auto number, auto... format) {
  std::array<char, 400> digits;  // the longest double without an exponent has 327 characters
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, format...).ptr);
}

void append_real(std::string& text, auto real) {
  if (std::isnan(real)) {
    text += "NaN";
  } else if (std::isinf(real)) {
    text += real < 0 ? "-Infinity" : "Infinity";
  } else if (real == 0) {
    text += '0';
  } else {
    append_digits(text, real, std::chars_format::fixed);
  }
}

std::string shortest_decimal(Int128 unscaled, int scale) {
  for (; scale > 0 && unscaled % 10 == 0; --scale) unscaled /= 10;
  return format_decimal(unscaled, scale);
}

std::string nanosecond_timestamp(int64_t nanos) {
  const int64_t micros = floor_divide(nanos, 1000);
  const int64_t rest = (nanos % 1000 + 1000) % 1000;
  if (rest == 0) return format_timestamp(micros);
  return std::format("{}{}{:03}", format_timestamp(micros), micros % kMicrosPerSecond == 0 ? ".000000" : "", rest);
}

template <typename Number>
std::optional<Number> whole_text_as(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

template <typename Real>
std::optional<std::string> canonical_real(std::string_view written) {
  return whole_text_as<Real>(written).transform([](Real real) {
    std::string text;
    append_real(text, real);
    return text;
  });
}

}  // namespace

std::optional<std::string> canonical_text(std::string_view written, const iceberg::Type& type) {
  using enum iceberg::TypeKind;
  std::string text = lower_case(trim(written));
  switch (type.kind) {
    case kInt:
    case kLong:
    case kDecimal:
      return parse_decimal(text, type.scale).transform([&](Int128 value) {
        return shortest_decimal(value, type.scale);
      });
    case kFloat: return canonical_real<float>(text);
    case kDouble: return canonical_real<double>(text);
    case kBoolean:
      if (text == "true" || text == "t" || text == "1") return "true";
      return text == "false" || text == "f" || text == "0" ? std::optional("false") : std::nullopt;
    case kDate: return parse_date(text).transform(format_date);
    case kTime: return parse_time(text).transform(format_time);
    case kTimestamp:
    case kTimestampTz:
      return parse_timestamp(trim(written)).transform([&](const Timestamp& time) {
        return format_timestamp(time.micros()) + (type.kind == kTimestampTz ? "Z" : "");
      });
    case kUuid:
    case kFixed:
    case kBinary: return text;
    default: return type.is_nested() ? std::nullopt : std::optional(std::string(written));
  }
}

std::span<const std::string_view> CanonicalValues::texts_of_first(int64_t rows) {
  texts_.clear();
  texts_.reserve(rows);
  std::string spelled;
  std::vector<size_t> sizes;
  for (int64_t row = 0; row < rows; ++row) {
    if (is_null(row)) continue;
    const std::string_view cell = text(row);
    if (type_.kind == iceberg::TypeKind::kString) {
      texts_.push_back(cell);
    } else {
      spelled += cell;
      sizes.push_back(cell.size());
    }
  }
  text_ = std::move(spelled);
  for (size_t start = 0; const size_t size : sizes)
    texts_.emplace_back(text_.data() + std::exchange(start, start + size), size);
  return texts_;
}

void CanonicalValues::spell(int64_t row) {
  using enum iceberg::TypeKind;
  switch (type_.kind) {
    case kBoolean: text_ = cells_.bytes(row).front() != 0 ? "true" : "false"; break;
    case kInt: append_digits(text_, cells_.as<int32_t>(row)); break;
    case kLong: append_digits(text_, cells_.as<int64_t>(row)); break;
    case kFloat: append_real(text_, cells_.as<float>(row)); break;
    case kDouble: append_real(text_, cells_.as<double>(row)); break;
    case kDecimal: text_ = shortest_decimal(cells_.as<Int128>(row), type_.scale); break;
    case kDate: text_ = format_date(cells_.as<int32_t>(row)); break;
    case kTime: text_ = format_time(cells_.as<int64_t>(row)); break;
    case kTimestamp:
    case kTimestampTz: text_ = format_timestamp(cells_.as<int64_t>(row)); break;
    case kTimestampNs:
    case kTimestampTzNs: text_ = nanosecond_timestamp(cells_.as<int64_t>(row)); break;
    case kUuid: text_ = format_uuid(cells_.bytes(row)); break;
    case kFixed:
    case kBinary: text_ = encode_hex(cells_.bytes(row)); break;
    default: broken_invariant("a value with a token has a primitive type");
  }
  if (type_.kind == kTimestampTz || type_.kind == kTimestampTzNs) text_ += 'Z';
}

}  // namespace tarn::govern
