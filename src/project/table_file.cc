#include "project/table_file.h"

#include <algorithm>
#include <format>

#include "project/added_columns.h"
#include "project/columns.h"
#include "project/pii_rules.h"
#include "project/settings.h"
#include "project/source_config.h"
#include "project/table_rules.h"

namespace tarn::project {
namespace {

bool can_be_key(const iceberg::Type& type) {
  return !type.is_nested() && type.kind != iceberg::TypeKind::kFloat && type.kind != iceberg::TypeKind::kDouble;
}

/// A list of the source's columns. Those that are declared are spelled as they are there.
std::vector<std::string> read_column_names(ValueReader& reader, const YamlNode* node,
                                           std::span<const ColumnConfig> columns) {
  std::vector<std::string> names;
  for (const YamlNode& item : reader.items(node)) {
    const auto name = reader.text(&item);
    if (!name) continue;
    const ColumnConfig* declared = find_column(columns, *name);
    const bool is_key = item.key == "key";
    const std::string list = is_key ? "the key" : std::format("`{}`", item.key);
    if (name->empty()) {
      reader.refuse_value(item, "a column's name");
    } else if (is_added_column(*name)) {
      reader.refuse(item, std::format("`{}` is a column that tarn adds, and cannot be in {}", item.written, list));
    } else if (std::ranges::any_of(names, [&](const auto& earlier) { return equal_ignoring_case(earlier, *name); })) {
      reader.refuse(item, std::format("`{}` is in {} twice", item.written, list));
    } else if (is_key && declared != nullptr && !can_be_key(declared->type)) {
      reader.refuse(item, std::format("the key column `{}` is {}; a key cannot be a float, a double or nested",
                                      item.written, to_string(declared->type)));
    }
    names.push_back(declared != nullptr ? declared->name : *name);
  }
  return names;
}

std::optional<HistoryConfig> read_history(ValueReader& reader, const YamlNode* node,
                                          std::span<const ColumnConfig> columns) {
  if (node == nullptr) return std::nullopt;
  if (node->kind == YamlNode::Kind::kList) {
    reader.refuse_value(*node, "true, false or {track: [COLUMN, ...]}");
    return std::nullopt;
  }
  if (node->kind == YamlNode::Kind::kScalar) {
    return reader.boolean(node).value_or(false) ? std::optional(HistoryConfig()) : std::nullopt;
  }
  const YamlNode* track = node->find("track");
  if (track != nullptr && track->kind == YamlNode::Kind::kList && track->children.empty()) {
    reader.refuse(*track, "`track` is empty; name some columns, or write `history: true` for all");
  }
  return HistoryConfig{read_column_names(reader, track, columns)};
}

/// A whole number is a count of rows, and anything else must be a percentage.
RejectLimit read_reject_limit(ValueReader& reader, const YamlNode* node) {
  const auto text = reader.text(node);
  if (!text) return {};
  if (text->find_first_not_of("0123456789") != std::string::npos) return {reader.percentage(node).value_or(0), true};
  return {static_cast<double>(reader.count(node, INT64_MAX).value_or(0)), false};
}

/// The columns as a layout finds them: a token is a string.
std::vector<ColumnConfig> stored_columns(const TableConfig& table) {
  std::vector<ColumnConfig> columns = table.columns;
  for (ColumnConfig& column : columns) {
    if (!column.type.is_nested() && pii_of(table.pii, column.name) == Pii::kTokenize) {
      column.type = {iceberg::TypeKind::kString};
    }
  }
  return columns;
}

}  // namespace

TableConfig read_table(ValueReader& reader, const YamlNode& file, const YamlNode& defaults, const LakePaths& lake) {
  const YamlNode node = merge_nodes(with_path_as_map(defaults, "source"), with_path_as_map(file, "source"));
  TableConfig table{.file = file.place.file, .source = read_source(reader, node, lake)};

  iceberg::Properties column_properties;
  read_columns(reader, node.find("schema"), table, column_properties);
  table.reject_on_unknown_fields = reader.boolean(node.find("reject_on_unknown_fields")).value_or(false);
  table.max_rejected = read_reject_limit(reader, node.find("max_rejected"));
  table.require_classification = reader.boolean(node.find("require_classification")).value_or(false);
  table.settings = read_settings(reader, node, stored_columns(table), WriteMode::kMergeOnRead);
  table.settings.properties.merge(column_properties);

  table.key = read_column_names(reader, node.find("key"), table.columns);
  table.mode = reader
                   .choice<TableMode>(node.find("mode"), {{"upsert", TableMode::kUpsert},
                                                          {"append", TableMode::kAppend},
                                                          {"snapshot", TableMode::kSnapshot}})
                   .value_or(table.key.empty() ? TableMode::kAppend : TableMode::kUpsert);
  const bool has_log = table.source.format == SourceFormat::kDebezium || table.source.is_database();
  const YamlNode* sequence_by =
      reader.only_if(!has_log, node, "sequence_by", "csv, json, parquet and dms, which have no log position");
  table.sequence_by = read_column_names(reader, sequence_by, table.columns);
  table.history = read_history(reader, node.find("history"), table.columns);
  check_table_rules(reader, node, table);
  return table;
}

}  // namespace tarn::project
