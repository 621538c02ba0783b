#include "project/check_set.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "project/table_names.h"

namespace tarn::project {

std::vector<catalog::TableName> CheckSet::own_tables() const {
  std::vector<catalog::TableName> tables;
  for (const TableConfig& table : project_.tables) tables.push_back(silver_table(table.name));
  for (const TableConfig& table : project_.tables) {
    if (table.history) tables.push_back(history_table(table.name));
  }
  for (const ModelConfig& model : project_.models) tables.push_back(gold_table(model.name));
  return tables;
}

std::optional<catalog::TableName> CheckSet::find_table(std::string_view name) const {
  const size_t dot = name.find('.');
  const bool is_bare = dot == std::string_view::npos;
  std::vector<catalog::TableName> known = own_tables();
  known.insert(known.begin(), preferred_.begin(), preferred_.end());
  for (const catalog::TableName& table : known) {
    if (equal_ignoring_case(is_bare ? table.name : table.full(), name)) return table;
  }
  if (is_bare || dot == 0 || dot + 1 == name.size() || name.find('.', dot + 1) != std::string_view::npos) {
    return std::nullopt;
  }
  return catalog::TableName{std::string(name.substr(0, dot)), std::string(name.substr(dot + 1))};
}

std::string CheckSet::why_unknown(std::string_view name, bool may_be_shown) const {
  std::vector<std::string> names;
  for (const catalog::TableName& table : own_tables()) names.push_back(table.name);
  const auto nearest = nearest_name(name, names);
  return std::format(
      "the project has no table or model {}; {}", may_be_shown ? quote_for_message(name) : "of that name",
      nearest ? std::format("did you mean `{}`?", *nearest) : "name any other table as `namespace.table`");
}

std::optional<catalog::TableName> CheckSet::resolve(std::string_view name, const Place& place) const {
  auto table = find_table(name);
  if (!table) problems_.add(place, why_unknown(name));
  return table;
}

}  // namespace tarn::project
