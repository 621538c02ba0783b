#include "decode/json_layout.h"

#include <nlohmann/json.hpp>
#include <string>

#include "base/text.h"
#include "base/units.h"

namespace tarn::decode {
namespace {

std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

bool starts_array_of_records(std::string_view text) {
  if (!text.starts_with('[')) return false;
  const std::string_view rest = trim(text.substr(1));
  return rest.empty() || std::string_view("{]n").contains(rest[0]);
}

/// A line that was merely cut short is followed by another record, not by more of its own fields.
bool starts_object_of_many_lines(std::string_view line, std::string_view following, bool is_first) {
  if (!line.starts_with('{') || !std::string_view("{[,").contains(line.back()) || size_of_json_object(line)) {
    return false;
  }
  if (trim(following).empty()) return is_first;
  return line == "{" ? !following.starts_with('{') : std::string_view(" \t\"").contains(following[0]);
}

}  // namespace

JsonLayout json_layout_of(io::ByteSource& text) {
  const std::string sample = text.read(0, 64 * kKiB);
  std::string_view rest = trim(without_byte_order_mark(sample));
  if (starts_array_of_records(rest)) return JsonLayout::kValues;
  for (bool is_first = true; !rest.empty(); is_first = false) {
    const size_t end = rest.find('\n');
    const std::string_view line = trim(rest.substr(0, end));
    if (const auto size = is_first ? size_of_json_object(line) : std::nullopt) {
      if (trim(line.substr(*size)).starts_with('{')) return JsonLayout::kValues;
    }
    rest = end == std::string_view::npos ? std::string_view() : rest.substr(end + 1);
    if (starts_object_of_many_lines(line, rest, is_first && sample.contains('\n'))) return JsonLayout::kValues;
  }
  return JsonLayout::kLines;
}

std::optional<size_t> size_of_json_object(std::string_view text) {
  if (!text.starts_with('{')) return std::nullopt;
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char symbol = text[i];
    if (in_string && symbol == '\\') {
      ++i;
    } else if (symbol == '"') {
      in_string = !in_string;
    } else if (!in_string && (symbol == '{' || symbol == '}')) {
      depth += symbol == '{' ? 1 : -1;
      if (depth == 0) return i + 1;
    }
  }
  return std::nullopt;
}

bool is_well_formed_json(std::string_view text) { return nlohmann::json::accept(text); }

bool is_unfinished_json(std::string_view last_line) {
  std::string_view rest = trim(without_byte_order_mark(last_line));
  while (const auto size = size_of_json_object(rest)) rest = trim(rest.substr(*size));
  return rest.starts_with('{') || (!rest.empty() && rest.size() < 4 && std::string_view("null").starts_with(rest));
}

}  // namespace tarn::decode
