#include "project/dbt_checks.h"

#include <re2/re2.h>

#include <format>
#include <utility>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/dbt_files.h"
#include "project/dbt_tests.h"
#include "project/templating.h"
#include "project/test_call.h"

namespace tarn::project {
namespace {

/// `columns` is the column that the constraint stands under, or none.
void read_dbt_constraint(const YamlNode& node, const catalog::TableName& table, std::vector<std::string> columns,
                         CheckSet& checks) {
  Arguments constraint(&node, "a constraint", node.place, checks.problems());
  constraint.require("type");
  const auto type = constraint.word("type", {"not_null", "unique", "primary_key", "foreign_key", "check"});
  if (columns.empty())
    columns = constraint.texts(type == "check" ? constraint.take("columns") : constraint.require("columns"));
  const auto add = [&](std::string_view name, const std::vector<std::string>& about, Measure measure) {
    checks.add(table, {.name = std::format("constraint {}({})", name, join(about, ", ")),
                       .place = node.place,
                       .measure = std::move(measure),
                       .fail_when = above(0),
                       .columns = columns});
  };
  if (type == "not_null" || type == "primary_key") {
    for (const std::string& column : columns) add("not_null", {column}, NullRows{column});
  }
  if (type == "unique" || type == "primary_key") {
    Duplicates duplicates;
    for (const std::string& column : columns) duplicates.expressions.push_back(quote_identifier(column));
    add("unique", columns, std::move(duplicates));
  } else if (type == "check") {
    const std::string expression = constraint.text(constraint.require("expression"));
    add(type, {expression}, FailingRows{sql_not(expression)});
  } else if (type == "foreign_key") {
    const YamlNode* to = constraint.require("to");
    const auto parent =
        to != nullptr ? read_relation(to->written, to->place, checks.project(), checks.problems()) : table;
    const std::vector<std::string> parent_columns = constraint.texts(constraint.require("to_columns"));
    if (parent_columns.size() != columns.size())
      checks.problems().add(node.place, "`to_columns` needs one name for each column");
    add(type, columns, Reference{columns, parent.value_or(table), parent_columns});
  }
  constraint.ignore({"name", "warn_unenforced", "warn_unsupported"});
  constraint.refuse_rest();
}

/// The tests and constraints of a table's entry, or of one of its columns'.
void read_dbt_rules(Arguments& entry, const catalog::TableName& table, const std::optional<std::string>& column,
                    CheckSet& checks) {
  for (const char* key : {"data_tests", "tests"}) {
    for (const YamlNode& item : entry.items(entry.take(key))) read_dbt_test(item, table, column, checks);
  }
  for (const YamlNode& item : entry.items(entry.take("constraints"))) {
    read_dbt_constraint(item, table, column ? std::vector{unquoted_name(*column)} : std::vector<std::string>(), checks);
  }
  entry.ignore({"description", "meta", "tags"});
}

void read_dbt_table(Arguments& entry, const catalog::TableName& table, CheckSet& checks) {
  for (const YamlNode& node : entry.items(entry.take("columns"))) {
    Arguments column(&node, "a column", node.place, checks.problems());
    const std::string name = column.text(column.require("name"));
    read_dbt_rules(column, table, column.flag("quote") ? quote_identifier(name) : name, checks);
    column.ignore({"data_type", "config"});  // a column's config holds only `meta` and `tags`
    column.refuse_rest();
  }
  read_dbt_rules(entry, table, std::nullopt, checks);
  entry.refuse_rest();
}

void read_dbt_node(const YamlNode& node, bool is_seed, CheckSet& checks) {
  Arguments entry(&node, is_seed ? "a seed" : "a model", node.place, checks.problems());
  const YamlNode* name = entry.require("name");
  const auto table =
      name != nullptr ? read_relation(name->written, name->place, checks.project(), checks.problems()) : std::nullopt;
  if (!table) return;
  entry.ignore({"docs", "access", "group"});
  // dbt_model_keys() reads a model's.
  if (const YamlNode* settings = entry.take("config"); table->space != kGold) {
    Arguments config(settings, "the `config` of a table that is no model", node.place, checks.problems());
    config.ignore({"tags", "meta", "docs", "persist_docs"});
    config.refuse_rest();
  }
  read_dbt_table(entry, *table, checks);
}

/// The keys of freshness, which a source or its table has at its top or in its `config`, laid over `inherited`.
YamlNode freshness_keys(Arguments& entry, const YamlNode& node, YamlNode inherited) {
  Arguments config(entry.take("config"), "a source's `config`", node.place, entry.problems());
  entry.ignore({"freshness", "loaded_at_field"});
  config.ignore({"freshness", "loaded_at_field", "tags", "meta"});
  config.word("enabled", {"true"});
  config.refuse_rest();
  inherited = merge_nodes(std::move(inherited), node);
  return node.find("config") != nullptr ? merge_nodes(std::move(inherited), *node.find("config")) : inherited;
}

std::optional<Range> older_than(Arguments& freshness, std::string_view key) {
  const YamlNode* node = freshness.take(key);
  if (node == nullptr) return std::nullopt;
  Arguments age(node, std::format("`{}`", key), node->place, freshness.problems());
  const auto count = age.number(age.require("count"));
  age.require("period");
  const std::string_view period = age.word("period", {"minute", "hour", "day"});
  age.refuse_rest();
  return above(count.value_or(0) * seconds_of_unit(period));
}

void read_source_freshness(const YamlNode& keys, const catalog::TableName& table, CheckSet& checks) {
  static const RE2 plain_column(R"re((?i)\s*(\w+|"[^"]+")(?:::timestamp\w*)?\s*)re");
  const YamlNode* node = keys.find("freshness");
  if (node == nullptr) return;
  Arguments freshness(node, "`freshness`", node->place, checks.problems());
  Check check{.place = node->place,
              .fail_when = older_than(freshness, "error_after"),
              .warn_when = older_than(freshness, "warn_after"),
              .filter = freshness.text(freshness.take("filter"))};
  freshness.refuse_rest();
  if (!check.fail_when && !check.warn_when) return;
  std::string column;
  if (!RE2::FullMatch(freshness.text(keys.find("loaded_at_field")), plain_column, &column)) {
    checks.problems().add(node->place, std::format("the freshness of {} needs a column's name as `loaded_at_field`, or "
                                                   "else `freshness: null`",
                                                   table.full()));
  }
  check.columns = {unquoted_name(column)};
  check.name = std::format("freshness({})", check.columns.front());
  check.measure = Freshness{check.columns.front()};
  checks.add(table, std::move(check));
}

void read_dbt_source(const YamlNode& node, CheckSet& checks) {
  Arguments source(&node, "a source", node.place, checks.problems());
  source.require("name");
  const YamlNode shared = freshness_keys(source, node, YamlNode());
  for (const YamlNode& table_node : source.items(source.take("tables"))) {
    Arguments entry(&table_node, "a source's table", table_node.place, checks.problems());
    if (entry.require("name") == nullptr) continue;
    const catalog::TableName table = dbt_source_table(node, table_node, checks.project());
    read_source_freshness(freshness_keys(entry, table_node, shared), table, checks);
    entry.ignore({"identifier", "quoting"});
    read_dbt_table(entry, table, checks);
  }
  // A lake has one catalog, and its names match in any case.
  source.ignore({"schema", "database", "quoting", "description", "loader", "meta", "tags"});
  source.refuse_rest();
}

}  // namespace

void read_dbt_checks(const YamlNode& file, CheckSet& checks) {
  Arguments sections(&file, "a dbt file", file.place, checks.problems());
  for (const YamlNode& node : sections.items(sections.take("sources"))) read_dbt_source(node, checks);
  for (const YamlNode& node : sections.items(sections.take("seeds"))) read_dbt_node(node, true, checks);
  for (const YamlNode& node : sections.items(sections.take("models"))) read_dbt_node(node, false, checks);
  sections.ignore({"version", "exposures", "anchors"});
  sections.refuse_rest();
}

}  // namespace tarn::project
