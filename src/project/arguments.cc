#include "project/arguments.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/text.h"
#include "project/check_sql.h"
#include "project/value_reader.h"

namespace tarn::project {

Arguments::Arguments(const YamlNode* map, std::string owner, Place place, Problems& problems)
    : map_(map == nullptr || map->kind == YamlNode::Kind::kNull ? nullptr : ValueReader(problems).map(map)),
      owner_(std::move(owner)),
      place_(std::move(place)),
      problems_(problems) {}

const YamlNode* Arguments::take(std::string_view key) {
  if (!std::ranges::contains(known_, key)) known_.emplace_back(key);
  return map_ != nullptr ? map_->find(key) : nullptr;
}

const YamlNode* Arguments::require(std::string_view key) {
  const YamlNode* node = take(key);
  if (node == nullptr) problems_.add(place_, std::format("{} needs `{}`", owner_, key));
  return node;
}

void Arguments::ignore(std::initializer_list<std::string_view> keys) {
  for (const std::string_view key : keys) take(key);
}

std::string Arguments::text(const YamlNode* node) const {
  if (node == nullptr) return "";
  if (node->kind != YamlNode::Kind::kScalar) refuse(*node, "a single value");
  return node->written;
}

std::optional<double> Arguments::number(const YamlNode* node) const {
  if (node == nullptr) return std::nullopt;
  const auto value = parse_number(node->written);
  if (!value) refuse(*node, "a number");
  return value;
}

std::span<const YamlNode> Arguments::items(const YamlNode* node) const { return ValueReader(problems_).items(node); }

std::vector<std::string> Arguments::texts(const YamlNode* node) const {
  std::vector<std::string> values;
  for (const YamlNode& item : items(node)) values.push_back(text(&item));
  return values;
}

bool Arguments::flag(std::string_view key, bool otherwise) {
  const YamlNode* node = take(key);
  if (node == nullptr) return otherwise;
  // These tools read YAML 1.1.
  const std::string value = lower_case(node->written);
  if (value == "true" || value == "yes" || value == "on") return true;
  if (value != "false" && value != "no" && value != "off") refuse(*node, "true or false");
  return false;
}

std::string_view Arguments::word(std::string_view key, std::initializer_list<std::string_view> words) {
  const YamlNode* node = take(key);
  if (node == nullptr) return *words.begin();
  const auto* found = std::ranges::find(words, lower_case(node->written));
  if (found != words.end()) return *found;
  refuse(*node, "one of " + join(std::vector<std::string>(words.begin(), words.end()), ", "));
  return *words.begin();
}

void Arguments::refuse(const YamlNode& node, std::string_view expected) const {
  ValueReader(problems_).refuse_value(node, expected);
}

void Arguments::refuse_rest() const {
  if (map_ == nullptr) return;
  for (const YamlNode& entry : map_->children) {
    if (entry.kind == YamlNode::Kind::kNull || std::ranges::contains(known_, entry.key)) continue;
    const auto nearest = nearest_name(entry.key, known_);
    problems_.add(entry.place, std::format("`{}` is not supported in {}; {}", entry.key, owner_,
                                           nearest ? std::format("did you mean `{}`?", *nearest)
                                                   : "tarn reads " + join(known_, ", ")));
  }
}

std::string unknown_name(std::string_view noun, std::string_view name, std::span<const std::string> known,
                         std::string_view remedy) {
  const auto nearest = nearest_name(name, known);
  return std::format("the {} `{}` is not supported; {}", noun, name,
                     nearest ? std::format("did you mean `{}`?", *nearest) : std::string(remedy));
}

}  // namespace tarn::project
