#include "quality/coverage.h"

#include <algorithm>

#include "base/text.h"
#include "project/added_columns.h"
#include "quality/checked_table.h"

namespace tarn::quality {
namespace {

std::span<const project::ColumnConfig> declared_columns(const CheckedTable& table) {
  if (const project::TableConfig* config = table.silver_config()) return config->columns;
  const auto& models = table.run().project.models;
  const auto model = std::ranges::find(models, table.name().name, &project::ModelConfig::name);
  if (table.name().space != project::kGold || model == models.end()) return {};
  return model->columns;
}

std::vector<std::string> own_column_names(CheckedTable& table) {
  std::vector<std::string> names;
  try {
    for (const iceberg::Field& column : table.columns()) names.push_back(column.name);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kSql) throw;
    for (const project::ColumnConfig& column : declared_columns(table)) names.push_back(column.name);
  }
  std::erase_if(names, project::is_added_column);
  return names;
}

ColumnCoverage cover_column(const std::string& name, const CheckedTable& table,
                            std::span<const project::Check> checks) {
  const auto is_this = [&](const std::string& other) { return equal_ignoring_case(name, other); };
  ColumnCoverage coverage{.column = name};
  for (const project::Check& check : checks) {
    if (std::ranges::any_of(check.columns, is_this)) coverage.checks.push_back(check.name);
  }
  const project::TableConfig* config = table.silver_config();
  if (config != nullptr && config->merges_by_key() && std::ranges::any_of(config->key, is_this)) {
    coverage.contract.emplace_back("key");
  }
  for (const project::ColumnConfig& declared : declared_columns(table)) {
    if (!is_this(declared.name)) continue;
    if (declared.required) coverage.contract.emplace_back("required");
    if (declared.constraints.any()) coverage.contract.emplace_back("constraints");
  }
  return coverage;
}

}  // namespace

Coverage coverage_of(const observe::RunContext& run, const catalog::Table& table,
                     std::span<const project::Check> checks) {
  Figures figures(run, {});
  CheckedTable checked(run, figures, table, false);
  Coverage coverage{.table = table.name};
  for (const std::string& name : own_column_names(checked))
    coverage.columns.push_back(cover_column(name, checked, checks));
  for (const project::Check& check : checks) {
    if (std::ranges::all_of(check.columns, project::is_added_column)) coverage.table_checks.push_back(check.name);
  }
  return coverage;
}

}  // namespace tarn::quality
