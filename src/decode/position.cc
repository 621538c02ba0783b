#include "decode/position.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <optional>
#include <string>
#include <utility>

#include "base/error.h"

namespace tarn::decode {
namespace {

/// Epoch 0: the source's log has not restarted.
constexpr std::string_view kFirstEpoch = "0";
constexpr std::string_view kNumberSymbols = "0123456789abcdefg";

bool is_decimal_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

bool is_digit_or_letter(char symbol) {
  return is_decimal_digit(symbol) || (symbol >= 'A' && symbol <= 'Z') || (symbol >= 'a' && symbol <= 'z');
}

bool is_plain_decimal(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const size_t point = text.find('.');
  const auto is_digits = [](std::string_view part) {
    return !part.empty() && std::ranges::all_of(part, is_decimal_digit);
  };
  return is_digits(text.substr(0, point)) && (point == std::string_view::npos || is_digits(text.substr(point + 1)));
}

std::string_view without_leading_zeros(std::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

std::string_view without_trailing_zeros(std::string_view digits) {
  return digits.substr(0, digits.find_last_not_of('0') + 1);
}

/// Postgres's spelling of an LSN: "16/B374D848".
std::optional<uint64_t> parse_lsn(std::string_view text) {
  uint32_t high = 0;
  uint32_t low = 0;
  const char* end = text.data() + text.size();
  const auto first = std::from_chars(text.data(), end, high, 16);
  if (first.ec != std::errc() || first.ptr == end || *first.ptr != '/') return std::nullopt;
  const auto second = std::from_chars(first.ptr + 1, end, low, 16);
  return second.ec == std::errc() && second.ptr == end ? std::optional(uint64_t{high} << 32 | low) : std::nullopt;
}

std::string_view numbers_of_arrival(const Position& arrival) { return arrival.text().substr(kFirstEpoch.size() + 1); }

}  // namespace

Position Position::of_kind(std::string_view kind, uint64_t epoch) {
  Position position;
  position.add_number(epoch);
  position.add_symbols(kind);
  return position;
}

Position Position::arrival(uint64_t read_number, uint64_t offset) {
  Position position = of_kind("0");
  position.add_number(read_number);
  position.add_number(offset);
  return position;
}

Position Position::in_load(const Position& arrival) {
  Position position = of_kind("00");
  position.add_symbols(numbers_of_arrival(arrival));
  return position;
}

Position Position::in_series(std::initializer_list<uint64_t> numbers, const Position* arrival) {
  Position position = of_kind("0n");
  for (const uint64_t number : numbers) position.add_number(number);
  if (arrival != nullptr) position.add_symbols(numbers_of_arrival(*arrival));
  return position;
}

Position Position::in_log(std::initializer_list<uint64_t> numbers, bool is_snapshot, uint64_t epoch) {
  Position position = of_kind("1", epoch);
  for (const uint64_t number : numbers) position.add_number(number);
  position.add_symbol(is_snapshot ? '0' : '1');
  return position;
}

Position Position::committed_after(uint64_t reached, uint64_t place) {
  Position position = in_log({reached}, true);
  position.add_number(place);
  return position;
}

Position Position::marked(uint64_t place, CommitMark mark) {
  Position position = in_log({place}, mark == CommitMark::kBeforeFirst);
  position.add_symbol(static_cast<char>(mark));
  return position;
}

Position Position::from_text(std::string_view text) {
  Position position;
  if (text.size() > position.text_.size()) throw Error(ErrorKind::kInvalidData, "a stored position is too long");
  position.add_symbols(text);
  return position;
}

Position Position::by_values() { return of_kind("0s"); }

bool Position::add_decimal(std::string_view number) {
  const bool is_negative = number.starts_with('-');
  if (is_negative) number.remove_prefix(1);
  int exponent = 0;
  if (const size_t mark = number.find('e'); mark != std::string_view::npos) {
    std::from_chars(number.data() + mark + (number[mark + 1] == '+' ? 2 : 1), number.data() + number.size(), exponent);
    number = number.substr(0, mark);
  }
  const size_t point = number.find('.');
  const std::string_view fraction = point == std::string_view::npos ? "" : number.substr(point + 1);
  return add_digits(is_negative, number.substr(0, point), fraction, exponent);
}

bool Position::add_text(std::string_view text) {
  if (is_plain_decimal(text)) return add_decimal(text);
  if (const auto lsn = parse_lsn(text)) return add_decimal(std::to_string(*lsn));
  // Hex of one width keeps its order under this rule, whether or not a value happens to have only digits.
  if (!text.empty() && is_decimal_digit(text[0]) && std::ranges::all_of(text, is_digit_or_letter)) {
    return add_digits(false, text, "", 0);
  }
  return add_bytes(text);
}

/// `d`, the bytes in hex, and `.`.
bool Position::add_bytes(std::string_view bytes) {
  if (size_ + 2 * bytes.size() + 2 > text_.size()) return false;
  add_symbol('d');
  for (const unsigned char byte : bytes) {
    add_symbol(kNumberSymbols[byte >> 4]);
    add_symbol(kNumberSymbols[byte & 0x0F]);
  }
  add_symbol('.');
  return true;
}

/// Zero is `b`. A positive number is `c`, 500 plus the place of its first digit, its significant digits, and `.`.
/// A negative one is `a`, all those digits taken from 9, and `~`.
bool Position::add_digits(bool is_negative, std::string_view whole, std::string_view fraction, int exponent) {
  whole = without_leading_zeros(whole);
  int64_t place = 500 + exponent + std::ssize(whole);
  fraction = without_trailing_zeros(fraction);
  if (whole.empty()) {
    place -= std::ssize(fraction) - std::ssize(without_leading_zeros(fraction));
    fraction = without_leading_zeros(fraction);
  }
  if (fraction.empty()) whole = without_trailing_zeros(whole);
  if (size_ + whole.size() + fraction.size() + 5 > text_.size() || place < 0 || place > 999) return false;
  if (whole.empty() && fraction.empty()) {
    add_symbol('b');
    return true;
  }
  add_symbol(is_negative ? 'a' : 'c');
  const size_t first = size_;
  for (const int unit : {100, 10, 1}) add_symbol(kNumberSymbols[place / unit % 10]);
  add_symbols(whole);
  add_symbols(fraction);
  for (size_t i = first; is_negative && i < size_; ++i) text_[i] = static_cast<char>('9' - (text_[i] - '0'));
  add_symbol(is_negative ? '~' : '.');
  return true;
}

void Position::add_symbols(std::string_view symbols) {
  for (const char symbol : symbols) add_symbol(symbol);
}

void Position::add_number(uint64_t number) {
  int digits = (std::bit_width(number) + 3) / 4;
  char* symbol = &text_[std::exchange(size_, size_ + 1 + digits)];
  *symbol = kNumberSymbols[digits];
  for (; digits > 0; --digits, number >>= 4) symbol[digits] = kNumberSymbols[number & 0x0F];
}

}  // namespace tarn::decode
