#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "project/yaml.h"

namespace tarn::project {

/// A map in another tool's file, whose keys depend on what is in it. refuse_rest() refuses each key that nobody asked
/// for. A wrong or missing value is a problem and reads as an empty one. `${VAR}` is plain text here.
class Arguments {
 public:
  /// `owner` is what messages call the map. It may be null, or have no value.
  Arguments(const YamlNode* map, std::string owner, Place place, Problems& problems);

  const Place& place() const { return place_; }
  Problems& problems() const { return problems_; }

  const YamlNode* take(std::string_view key);
  const YamlNode* require(std::string_view key);
  /// For what only describes, and changes no result.
  void ignore(std::initializer_list<std::string_view> keys);

  std::string text(const YamlNode* node) const;
  std::optional<double> number(const YamlNode* node) const;
  /// A lone scalar is a list of one.
  std::span<const YamlNode> items(const YamlNode* node) const;
  std::vector<std::string> texts(const YamlNode* node) const;
  bool flag(std::string_view key, bool otherwise = false);
  /// One of `words`, without regard to case; the first if the key is absent.
  std::string_view word(std::string_view key, std::initializer_list<std::string_view> words);

  void refuse(const YamlNode& node, std::string_view expected) const;
  void refuse_rest() const;

 private:
  const YamlNode* map_;
  std::string owner_;
  Place place_;
  Problems& problems_;
  std::vector<std::string> known_;
};

/// "the NOUN `NAME` is not supported", with the nearest of `known` or else the `remedy`.
std::string unknown_name(std::string_view noun, std::string_view name, std::span<const std::string> known,
                         std::string_view remedy);

}  // namespace tarn::project
