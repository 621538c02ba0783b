#include "project/contract_checks.h"

#include <algorithm>
#include <array>
#include <format>
#include <utility>
#include <vector>

#include "base/sql_text.h"
#include "project/check_sql.h"
#include "project/columns.h"
#include "project/table_names.h"
#include "project/value_reader.h"

namespace tarn::project {
namespace {

constexpr auto kConstraintComparisons = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"min", ">="},
    {"max", "<="},
    {"exclusive_min", ">"},
    {"exclusive_max", "<"},
    {"min_length", ">="},
    {"max_length", "<="},
});

/// What a value that keeps the constraint makes true. Empty for a key that is none.
std::string constraint_condition(ValueReader& reader, const YamlNode& constraint, const std::string& column) {
  if (constraint.key == "one_of") {
    std::vector<std::string> literals;
    for (const YamlNode& item : reader.items(&constraint))
      literals.push_back(sql_value(reader.cell(item).value_or("")));
    return sql_in(column, literals);
  }
  const auto comparison =
      std::ranges::find_if(kConstraintComparisons, [&](const auto& entry) { return entry.first == constraint.key; });
  if (comparison == kConstraintComparisons.end() && constraint.key != "pattern") return {};
  const std::string value = reader.text(&constraint).value_or("");
  if (constraint.key == "pattern") return sql_matches(column, value, RegexMatch::kWhole);
  return std::format("{} {} {}", constraint.key.ends_with("length") ? sql_length(column) : column, comparison->second,
                     sql_value(value));
}

}  // namespace

void add_contract_checks(const ModelConfig& model, const YamlNode* schema, CheckSet& checks) {
  ValueReader reader(checks.problems());
  for (const YamlNode& node : schema != nullptr ? schema->children : std::span<const YamlNode>()) {
    const ColumnConfig* column = find_column(model.columns, reader.text(node.find("name")).value_or(""));
    if (column == nullptr) continue;
    const auto add = [&](const YamlNode& rule, Measure measure) {
      checks.add(gold_table(model.name), {.name = std::format("{}({})", rule.key, column->name),
                                          .place = rule.place,
                                          .measure = std::move(measure),
                                          .fail_when = above(0),
                                          .columns = {column->name}});
    };
    if (column->required && model.materialized == Materialization::kView) {
      add(*node.find("required"), NullRows{column->name});
    }
    if (!column->constraints.any()) continue;
    for (const YamlNode& rule : node.find("constraints")->children) {
      if (rule.kind == YamlNode::Kind::kNull) continue;
      const std::string condition = constraint_condition(reader, rule, quote_identifier(column->name));
      if (!condition.empty()) add(rule, FailingRows{sql_not(condition)});
    }
  }
}

}  // namespace tarn::project
