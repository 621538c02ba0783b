#include "project/check_set.h"

#include <algorithm>
#include <format>

#include "base/text.h"

namespace tarn::project {

std::vector<catalog::TableName> CheckSet::own_tables() const {
  std::vector<catalog::TableName> tables;
  for (const TableConfig& table : project_.tables) tables.push_back({std::string(kSilver), table.name});
  for (const TableConfig& table : project_.tables) {
    if (table.history) tables.push_back({std::string(kSilver), table.name + "_history"});
  }
  for (const ModelConfig& model : project_.models) tables.push_back({std::string(kGold), model.name});
  return tables;
}

std::optional<catalog::TableName> CheckSet::find_table(std::string_view name) const {
  const size_t dot = name.find('.');
  const bool is_bare = dot == std::string_view::npos;
  for (const catalog::TableName& table : own_tables()) {
    if (equal_ignoring_case(is_bare ? table.name : table.full(), name)) return table;
  }
  if (is_bare || dot == 0 || dot + 1 == name.size() || name.find('.', dot + 1) != std::string_view::npos) {
    return std::nullopt;
  }
  return catalog::TableName{std::string(name.substr(0, dot)), std::string(name.substr(dot + 1))};
}

std::optional<catalog::TableName> CheckSet::resolve(std::string_view name, const Place& place) const {
  if (auto table = find_table(name)) return table;
  std::vector<std::string> names;
  for (const catalog::TableName& table : own_tables()) names.push_back(table.name);
  const auto nearest = nearest_name(name, names);
  problems_.add(place, std::format("the project has no table or model {}; {}", quote_for_message(name),
                                   nearest ? std::format("did you mean `{}`?", *nearest)
                                           : "name any other table as `namespace.table`"));
  return std::nullopt;
}

}  // namespace tarn::project
