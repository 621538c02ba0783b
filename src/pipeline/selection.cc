#include "pipeline/selection.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "pipeline/step_order.h"
#include "project/table_names.h"

namespace tarn::pipeline {
namespace {

using TableSet = std::set<catalog::TableName>;

std::vector<Step> all_steps(const project::Project& project, const std::vector<model::Model>& models) {
  std::vector<Step> steps;
  for (const project::TableConfig& config : project.tables) {
    const catalog::TableName bronze = project::bronze_table(config.name);
    steps.push_back({.table = bronze, .config = &config});
    steps.push_back({.table = project::silver_table(config.name), .inputs = {bronze}, .config = &config});
  }
  for (const project::ExternalTable& external : project.external_tables)
    steps.push_back({.table = external.name, .is_external = true});
  for (const model::Model& model : models) {
    Step& step = steps.emplace_back(Step{project::gold_table(model.config->name), model.inputs});
    step.model = &model;
    for (catalog::TableName& input : step.inputs) input = step_that_writes(project, input);
  }
  return steps;
}

TableSet named_by(const std::vector<Step>& steps, std::string_view name) {
  TableSet named;
  std::vector<std::string> known;
  for (const Step& step : steps) {
    known.push_back(name.contains('.') ? step.table.full() : step.table.name);
    if (equal_ignoring_case(known.back(), name)) named.insert(step.table);
  }
  if (named.empty()) {
    const auto nearest = nearest_name(name, known);
    throw Error(ErrorKind::kUsage, std::format("--select: the project has no table or model `{}`", name),
                nearest ? std::format("did you mean `{}`?", *nearest) : "`tarn validate` lists them");
  }
  return named;
}

TableSet with_downstream(const std::vector<Step>& steps, TableSet tables) {
  for (const Step& step : steps) {
    if (std::ranges::any_of(step.inputs, [&](const auto& input) { return tables.contains(input); })) {
      tables.insert(step.table);
    }
  }
  return tables;
}

TableSet with_upstream(const std::vector<Step>& steps, TableSet tables) {
  for (const Step& step : steps | std::views::reverse) {
    if (tables.contains(step.table)) tables.insert_range(step.inputs);
  }
  return tables;
}

}  // namespace

std::vector<Step> select_steps(const project::Project& project, const std::vector<model::Model>& models,
                               const RunScope& scope) {
  std::vector<Step> steps = all_steps(project, models);
  TableSet selected;
  for (const std::string_view selector : scope.select) {
    std::string_view name = selector;
    if (name.starts_with('+')) name.remove_prefix(1);
    if (name.ends_with('+')) name.remove_suffix(1);
    const TableSet named = named_by(steps, name);
    selected.insert_range(selector.starts_with('+') ? with_upstream(steps, named) : named);
    if (selector.ends_with('+')) selected.insert_range(with_downstream(steps, named));
  }
  std::erase_if(steps, [&](const Step& step) {
    return (!scope.select.empty() && !selected.contains(step.table)) ||
           (scope.stage && (step.is_external ? project::kGold : step.table.space) != *scope.stage);
  });
  return order_for_checks(project, std::move(steps));
}

}  // namespace tarn::pipeline
