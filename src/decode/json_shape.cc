#include "decode/json_shape.h"

#include <bit>
#include <cstring>
#include <new>

namespace tarn::decode {
namespace {

constexpr size_t kWordBytes = sizeof(uint64_t);
constexpr uint64_t kLowBits = 0x0101010101010101;
constexpr uint64_t kHighBits = 0x8080808080808080;

uint64_t word_at(const char* bytes) {
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof word);
  return word;
}

/// A word must be readable after both.
bool same_bytes(const char* left, const char* right, size_t size) {
  if (size > 8 * kWordBytes) return std::memcmp(left, right, size) == 0;
  uint64_t differences = 0;
  for (; size >= kWordBytes; size -= kWordBytes, left += kWordBytes, right += kWordBytes) {
    differences |= word_at(left) ^ word_at(right);
  }
  return (differences | ((word_at(left) ^ word_at(right)) & ~(UINT64_MAX << 8 * size))) == 0;
}

/// The lowest bit that is set lies in the first quote, backslash or control character.
uint64_t string_stops(uint64_t word) {
  const auto below = [](uint64_t bytes, uint8_t limit) { return (bytes - kLowBits * limit) & ~bytes; };
  return (below(word ^ (kLowBits * '"'), 1) | below(word ^ (kLowBits * '\\'), 1) | below(word, ' ')) & kHighBits;
}

/// Null if there is none.
const char* past_digits(const char* start, const char* end) {
  const char* at = start;
  while (at < end && *at >= '0' && *at <= '9') ++at;
  return at == start ? nullptr : at;
}

const char* scan_number(const char* start, const char* end, JsonToken& token) {
  constexpr ptrdiff_t kSafeDigits = 18;
  const char* digits = start + (*start == '-' ? 1 : 0);
  const char* at = digits;
  uint64_t whole = 0;
  for (; at < end && *at >= '0' && *at <= '9'; ++at) whole = whole * 10 + (*at - '0');
  if (at == digits || (*digits == '0' && at - digits > 1)) return nullptr;
  const char* whole_end = at;
  if (at < end && *at == '.') at = past_digits(at + 1, end);
  if (at != nullptr && at < end && (*at == 'e' || *at == 'E')) {
    at = past_digits(at + (at[1] == '+' || at[1] == '-' ? 2 : 1), end);
  }
  if (at == nullptr) return nullptr;
  token.kind = ScalarKind::kNumber;
  token.text = {start, at};
  token.is_integer = at == whole_end && at - digits <= kSafeDigits;
  token.integer = static_cast<int64_t>(digits == start ? whole : 0 - whole);
  return at;
}

const char* scan_word(std::string_view rest, JsonToken& token) {
  token.text = {};
  token.kind = rest.starts_with("null") ? ScalarKind::kNull : ScalarKind::kBoolean;
  token.integer = rest.starts_with("true") ? 1 : 0;
  if (token.kind == ScalarKind::kNull || token.integer == 1) return rest.data() + 4;
  return rest.starts_with("false") ? rest.data() + 5 : nullptr;
}

}  // namespace

JsonShape::JsonShape(std::string_view text, std::span<const std::string_view> values) {
  const char* start = text.data();
  const auto add_gap = [&](const char* end) {
    gaps_.append(start, end);
    gap_sizes_.push_back(static_cast<uint32_t>(end - start));
  };
  for (const std::string_view value : values) {
    add_gap(value.data());
    start = value.end();
  }
  add_gap(text.end());
  gaps_.append(kWordBytes, '\0');
}

ShapeMatcher::ShapeMatcher() {
  if (unescaper_.allocate(simdjson::SIMDJSON_PADDING) != simdjson::SUCCESS) throw std::bad_alloc();
}

[[gnu::noinline]] bool ShapeMatcher::unescape(JsonToken& token) {
  // It grows only at a text's first escape, so no earlier string moves.
  unescaped_.resize(std::max(unescaped_.size(), text_.size() + 2 * simdjson::SIMDJSON_PADDING));
  auto* out = reinterpret_cast<uint8_t*>(&unescaped_[token.text.data() - text_.data()]);
  const simdjson::ondemand::raw_json_string escaped(reinterpret_cast<const uint8_t*>(token.text.data()));
  return unescaper_.unescape(escaped, out).get(token.text) == simdjson::SUCCESS;
}

const char* ShapeMatcher::scan_string(const char* start, JsonToken& token) {
  uint64_t seen = 0;
  bool has_escapes = false;
  for (const char *at = start + 1, *end = text_.end(); at < end;) {
    const uint64_t word = word_at(at);
    const uint64_t stops = string_stops(word);
    seen |= word;
    if (stops == 0) {
      at += kWordBytes;
      continue;
    }
    at += std::countr_zero(stops) / 8;
    if (at >= end || (*at != '"' && *at != '\\')) break;
    if (*at == '\\') {
      has_escapes = true;
      at += 2;
      continue;
    }
    token.kind = ScalarKind::kString;
    token.text = {start + 1, at};
    const bool is_utf8 = (seen & kHighBits) == 0 || simdjson::validate_utf8(token.text);
    return is_utf8 && (!has_escapes || unescape(token)) ? at + 1 : nullptr;
  }
  return nullptr;
}

const char* ShapeMatcher::scan_value(const char* start, JsonToken& token) {
  token.is_integer = false;
  if (*start == '"') return scan_string(start, token);
  return *start <= '9' ? scan_number(start, text_.end(), token) : scan_word({start, text_.end()}, token);
}

[[gnu::flatten]] bool ShapeMatcher::match(const JsonShape& shape, std::string_view text) {
  text_ = text;
  const size_t count = shape.gap_sizes_.size() - 1;
  if (values_.size() < count) values_.resize(count);
  JsonToken* token = values_.data();
  const char* gap = shape.gaps_.data();
  const char* at = text.data();
  for (const uint32_t size : std::span(shape.gap_sizes_).first(count)) {
    if (text.end() - at <= size || !same_bytes(at, gap, size)) return false;
    gap += size;
    const char* start = at + size;
    at = scan_value(start, *token);
    if (at == nullptr) return false;
    token++->written = {start, at};
  }
  return text.end() - at == shape.gap_sizes_.back() && same_bytes(at, gap, shape.gap_sizes_.back());
}

}  // namespace tarn::decode
