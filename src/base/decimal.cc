#include "base/decimal.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <format>

namespace tarn {
namespace {

constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalPrecision + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Whether the first byte only repeats the sign of the second.
bool starts_with_padding(std::string_view bytes) {
  return bytes.size() > 1 && static_cast<int8_t>(bytes[0]) == static_cast<int8_t>(bytes[1]) >> 7;
}

/// The usual case, in 64 bits: digits, with just `scale` of them after a point. Else -1.
int64_t parse_short_decimal(std::string_view text, int scale) {
  constexpr size_t kSafeDigits = 18;
  if (scale <= 0 || text.size() > kSafeDigits || std::ssize(text) <= scale) return -1;
  const size_t point = text.size() - scale - 1;
  if (text[point] != '.') return -1;
  int64_t unscaled = 0;
  for (size_t index = 0; index < text.size(); ++index) {
    if (index == point) continue;
    if (text[index] < '0' || text[index] > '9') return -1;
    unscaled = unscaled * 10 + (text[index] - '0');
  }
  return unscaled;
}

}  // namespace

Int128 power_of_ten(int exponent) { return kPowersOfTen.at(exponent); }

bool fits_precision(Int128 unscaled, int precision) {
  return unscaled < power_of_ten(precision) && unscaled > -power_of_ten(precision);
}

std::optional<Int128> parse_decimal(std::string_view text, int scale) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  if (const int64_t unscaled = parse_short_decimal(text, scale); unscaled >= 0) return negative ? -unscaled : unscaled;

  // Zeros are held back until another digit follows, so that trailing ones cannot overflow.
  Int128 digits = 0;
  int held_zeros = 0;
  int text_scale = 0;
  bool has_digit = false;
  bool after_point = false;
  for (; !text.empty() && text.front() != 'e' && text.front() != 'E'; text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '.' && !after_point) {
      after_point = true;
      continue;
    }
    if (c < '0' || c > '9') return std::nullopt;
    has_digit = true;
    text_scale += after_point ? 1 : 0;
    if (c == '0') {
      held_zeros += digits != 0 ? 1 : 0;
      continue;
    }
    const int shift = held_zeros + 1;
    if (shift > kMaxDecimalPrecision || digits >= kPowersOfTen[kMaxDecimalPrecision - shift]) return std::nullopt;
    digits = digits * kPowersOfTen[shift] + (c - '0');
    held_zeros = 0;
  }
  if (!has_digit) return std::nullopt;

  int16_t exponent = 0;
  if (!text.empty()) {
    text.remove_prefix(text.substr(1).starts_with('+') && !text.substr(2).starts_with('-') ? 2 : 1);
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), exponent);
    if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  }
  return rescale_decimal(negative ? -digits : digits, text_scale - held_zeros - exponent, scale);
}

std::optional<Int128> rescale_decimal(Int128 unscaled, int from_scale, int to_scale) {
  if (unscaled == 0) return 0;
  const int64_t shift = int64_t{to_scale} - from_scale;
  if (shift > kMaxDecimalPrecision || shift < -kMaxDecimalPrecision) return std::nullopt;
  if (shift < 0) {
    if (unscaled % kPowersOfTen[-shift] != 0) return std::nullopt;
    return unscaled / kPowersOfTen[-shift];
  }
  if (!fits_precision(unscaled, kMaxDecimalPrecision - static_cast<int>(shift))) return std::nullopt;
  return unscaled * kPowersOfTen[shift];
}

std::string format_decimal(Int128 unscaled, int scale) {
  std::string text = std::format("{:0{}}", unscaled, scale + (unscaled < 0 ? 2 : 1));
  if (scale > 0) text.insert(text.size() - scale, 1, '.');
  return text;
}

std::string decimal_to_bytes(Int128 unscaled) {
  std::array<char, sizeof unscaled> buffer{};
  for (size_t i = 0; i < buffer.size(); ++i) buffer[buffer.size() - 1 - i] = static_cast<char>(unscaled >> (8 * i));
  std::string_view bytes(buffer.data(), buffer.size());
  while (starts_with_padding(bytes)) bytes.remove_prefix(1);
  return std::string(bytes);
}

std::optional<Int128> decimal_from_bytes(std::string_view bytes) {
  while (starts_with_padding(bytes)) bytes.remove_prefix(1);
  if (bytes.empty() || bytes.size() > sizeof(Int128)) return std::nullopt;
  Int128 value = (bytes.front() & 0x80) != 0 ? -1 : 0;
  for (const char byte : bytes) value = value << 8 | static_cast<uint8_t>(byte);
  return value;
}

}  // namespace tarn
