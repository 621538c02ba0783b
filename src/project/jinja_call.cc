#include "project/jinja_call.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace tarn::project {
namespace {

class JinjaCallParser {
 public:
  JinjaCallParser(std::string_view text, const Place& place) : rest_(without_leading_space(text)), place_(place) {}

  std::optional<JinjaCall> call() {
    JinjaCall call{.function = word()};
    if (call.function.empty() || !take('(')) return std::nullopt;
    const bool is_whole = items_until(')', [&] {
      if (auto text = quoted()) {
        call.arguments.push_back(std::move(*text));
        return true;
      }
      const std::string key = word();
      return !key.empty() && take('=') && add_value(call.named, key);
    });
    return is_whole ? std::optional(std::move(call)) : std::nullopt;
  }

  std::string_view rest() const { return rest_; }

 private:
  template <typename ReadItem>
  bool items_until(char end, const ReadItem& read_item) {
    while (!take(end)) {
      if (!read_item() || !(take(',') || rest_.starts_with(end))) return false;
    }
    return true;
  }

  bool add_value(YamlNode& parent, const std::string& key) {
    if (!take('[')) return add_scalar(parent, key);
    YamlNode list{.kind = YamlNode::Kind::kList, .key = key, .place = place_};
    if (!items_until(']', [&] { return add_scalar(list, key); })) return false;
    parent.children.push_back(std::move(list));
    return true;
  }

  bool add_scalar(YamlNode& parent, const std::string& key) {
    const auto text = quoted();
    if (text) parent.children.push_back(scalar_node(key, *text, place_));
    return text.has_value();
  }

  std::optional<std::string> quoted() {
    if (!rest_.starts_with('\'') && !rest_.starts_with('"')) return std::nullopt;
    const size_t end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) return std::nullopt;
    std::string text(rest_.substr(1, end - 1));
    skip(end + 1);
    return text;
  }

  std::string word() {
    std::string found(leading_word(rest_));
    skip(found.size());
    return found;
  }

  bool take(char mark) {
    if (!rest_.starts_with(mark)) return false;
    skip(1);
    return true;
  }

  void skip(size_t count) { rest_ = without_leading_space(rest_.substr(count)); }

  std::string_view rest_;
  const Place& place_;
};

}  // namespace

std::optional<JinjaCall> take_jinja_call(std::string_view& text, const Place& place) {
  JinjaCallParser parser(text, place);
  auto call = parser.call();
  if (call) text = parser.rest();
  return call;
}

std::string_view leading_word(std::string_view text) {
  const auto is_in_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return {text.begin(), std::ranges::find_if_not(text, is_in_word)};
}

std::string_view without_leading_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

}  // namespace tarn::project
