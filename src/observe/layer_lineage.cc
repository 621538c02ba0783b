#include "observe/layer_lineage.h"

#include <algorithm>
#include <format>

#include "base/text.h"
#include "project/added_columns.h"
#include "project/pii_rules.h"
#include "project/project.h"
#include "project/table_names.h"

namespace tarn::observe {
namespace {

using sql::ColumnUse;

constexpr const char* kAddedNote = "added by tarn";

std::vector<std::string> column_names(const project::TableConfig& config, const iceberg::Schema* schema) {
  std::vector<std::string> names;
  if (schema != nullptr) {
    for (const iceberg::Field& field : schema->fields) names.push_back(field.name);
    return names;
  }
  for (const project::ColumnConfig& column : config.columns) {
    if (project::pii_of(config.pii, column.name) != project::Pii::kDrop) names.push_back(column.name);
  }
  return names;
}

void note_protection(const project::TableConfig& config, ColumnLineage& column) {
  column.is_tokenized = project::pii_of(config.pii, column.name) == project::Pii::kTokenize;
  if (column.is_tokenized) column.notes.emplace_back("tokenized");
  for (const project::PiiRule& rule : config.pii) {
    if (rule.pii == project::Pii::kNone || project::rule_inside({&rule, 1}, column.name) == nullptr) continue;
    column.notes.push_back(std::format("{} {}", rule.path, rule.pii == project::Pii::kDrop ? "dropped" : "tokenized"));
  }
}

ColumnLineage bronze_column(const project::TableConfig& config, const catalog::TableName& source,
                            const std::string& name) {
  if (project::is_added_column(name)) return {.name = name, .notes = {kAddedNote}};
  ColumnLineage column{.name = name};
  note_protection(config, column);
  const ColumnUse use = column.notes.empty() ? ColumnUse::kIdentity : ColumnUse::kTransformation;
  column.inputs.push_back({.table = source, .column = name, .use = use});
  for (const project::ColumnConfig& declared : config.columns) {
    if (declared.renamed_from.empty() || !equal_ignoring_case(declared.name, name)) continue;
    column.notes.push_back(std::format("renamed from {}", join(declared.renamed_from, ", ")));
    for (const std::string& old : declared.renamed_from) {
      column.inputs.push_back({.table = source, .column = old, .use = use});
    }
  }
  return column;
}

ColumnLineage merged_column(const catalog::TableName& bronze, const std::string& name) {
  if (name == project::kIsCurrentColumn) return {.name = name, .notes = {kAddedNote}};
  if (name == project::kValidFromColumn || name == project::kValidToColumn) {
    return {.name = name,
            .inputs = {{.table = bronze,
                        .column = std::string(project::kEventTimeColumn),
                        .use = ColumnUse::kTransformation}},
            .notes = {kAddedNote}};
  }
  return {.name = name, .inputs = {{.table = bronze, .column = name}}};
}

std::vector<sql::ColumnInput> merge_inputs(const project::TableConfig& config, const catalog::TableName& bronze) {
  std::vector<sql::ColumnInput> inputs;
  if (!config.merges_by_key()) return inputs;
  for (const std::string& key : config.key) {
    inputs.push_back({.table = bronze, .column = key, .use = ColumnUse::kGroupBy});
  }
  for (const std::string& column : config.sequence_by) {
    inputs.push_back({.table = bronze, .column = column, .use = ColumnUse::kSort});
  }
  inputs.push_back({.table = bronze, .column = std::string(project::kPositionColumn), .use = ColumnUse::kSort});
  inputs.push_back({.table = bronze, .column = std::string(project::kOpColumn), .use = ColumnUse::kFilter});
  return inputs;
}

}  // namespace

std::vector<catalog::TableName> layers_of(const project::TableConfig& config) {
  std::vector layers{project::bronze_table(config.name), project::quarantine_table(config.name),
                     project::silver_table(config.name)};
  if (config.history) layers.push_back(project::history_table(config.name));
  return layers;
}

catalog::TableName layer_input(const project::TableConfig& config, const catalog::TableName& layer) {
  if (layer.space == project::kSilver) return project::bronze_table(config.name);
  return {"", config.source.path_for_messages};
}

TableLineage layer_lineage(const project::TableConfig& config, const catalog::TableName& layer,
                           const iceberg::Schema* schema) {
  const catalog::TableName input = layer_input(config, layer);
  TableLineage lineage;
  if (layer.space == project::kQuarantine && schema == nullptr) return lineage;
  for (const std::string& name : column_names(config, schema)) {
    if (layer.space == project::kBronze) {
      lineage.columns.push_back(bronze_column(config, input, name));
    } else if (layer.space == project::kSilver) {
      lineage.columns.push_back(merged_column(input, name));
    } else if (name == "payload") {
      lineage.columns.push_back({.name = name,
                                 .inputs = {{.table = input, .column = "*", .use = ColumnUse::kTransformation}},
                                 .notes = {"a rejected row as a whole"}});
    } else {
      lineage.columns.push_back({.name = name, .notes = {kAddedNote}});
    }
  }
  if (layer.space == project::kSilver) lineage.row_inputs = merge_inputs(config, input);
  return lineage;
}

}  // namespace tarn::observe
