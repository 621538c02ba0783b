#include "pipeline/view_step.h"

#include <algorithm>
#include <format>
#include <utility>
#include <variant>
#include <vector>

#include "model/define_view.h"
#include "model/fingerprint.h"
#include "model/view_commit.h"
#include "model/view_inputs.h"
#include "observe/state_properties.h"
#include "pipeline/breaking_changes.h"
#include "project/check_identity.h"
#include "quality/checks.h"

namespace tarn::pipeline {
namespace {

/// All but freshness, which every run evaluates and which stops nothing.
std::vector<project::Check> checks_to_mark(const project::Project& project, const catalog::TableName& name) {
  const auto found = project.checks.find(name);
  if (found == project.checks.end()) return {};
  std::vector<project::Check> checks = found->second;
  std::erase_if(checks, [](const auto& check) { return std::holds_alternative<project::Freshness>(check.measure); });
  return checks;
}

/// What `tarn.checked` is once these checks have passed on this state.
std::string checked_mark(const model::ViewState& state, const std::vector<project::Check>& checks) {
  std::string text = state.hash;
  for (const project::Check& check : checks) text += project::describe_exactly(check);
  return model::hash_of_text(text);
}

bool is_marked(const catalog::View& view, const std::string& mark) {
  const auto stored = view.metadata->properties.find(model::kCheckedProperty);
  return stored != view.metadata->properties.end() && stored->second == mark;
}

void set_mark(const table::Lake& lake, const catalog::TableName& name, const std::string& mark, bool has_passed) {
  table::replan_on_conflict(lake, [&] {
    const auto view = lake.catalog.load_view(name);
    if (!view || is_marked(*view, mark) == has_passed) return;
    iceberg::ViewMetadata next = *view->metadata;
    next.properties.erase(model::kCheckedProperty);
    if (has_passed) next.properties.emplace(model::kCheckedProperty, mark);
    model::commit_view(lake, name, view, std::move(next));
  });
}

void check_view(const observe::RunContext& run, const model::Model& model, observe::StepReport& report) {
  const std::vector<project::Check> checks = checks_to_mark(run.project, model.table());
  const auto view = checks.empty() ? std::nullopt : run.lake.catalog.load_view(model.table());
  if (!view) return;
  // Taken first: if an input changes while the checks run, the mark is of no use, and they run again.
  const model::ViewState state = model::view_state(run.lake.catalog, model);
  const std::string mark = checked_mark(state, checks);
  if (!state.has_unseen_inputs && is_marked(*view, mark)) return;

  run.observer.phase_started(report.table, "checking", 0);
  report.checks = quality::check_published(run, model.table(), checks);
  const bool has_passed = std::ranges::all_of(report.checks, &observe::CheckResult::passed);
  set_mark(run.lake, model.table(), mark, has_passed);
  if (!has_passed) report.notes.emplace_back("a view holds nothing back, so its readers see these rows");
}

}  // namespace

bool is_view(const Step& step) {
  return step.model != nullptr && step.model->config->materialized == project::Materialization::kView;
}

observe::StepReport run_view_step(const observe::RunContext& run, const model::Model& model) {
  BreakGuard guard(run, model);
  observe::StepReport report = model::define_view(run, model, [&](const iceberg::Schema& next) {
    guard.review(next);
    guard.record();
  });
  report.notes.append_range(guard.notes());
  if (report.status != observe::StepStatus::kSkipped) check_view(run, model, report);
  return report;
}

observe::StepReport check_external_table(const observe::RunContext& run, const catalog::TableName& name) {
  observe::StepReport report{.table = name.full()};
  if (!run.lake.catalog.load(name) && !run.lake.catalog.load_view(name)) {
    report.status = observe::StepStatus::kSkipped;
    report.notes.emplace_back("its engine has not made it yet");
    return report;
  }
  const std::vector<project::Check> checks = checks_to_mark(run.project, name);
  if (checks.empty()) return report;
  const project::ModelConfig no_model;
  const model::ViewState state = model::state_of(run.lake.catalog, {.config = &no_model, .inputs = {name}});
  const std::string key = std::format("{}.{}", model::kCheckedProperty, name.full());
  const std::string mark = checked_mark(state, checks);
  if (!state.has_unseen_inputs &&
      observe::load_state_properties(run.lake.catalog, project::external_marks_table())[key] == mark)
    return report;

  run.observer.phase_started(report.table, "checking", 0);
  report.checks = quality::check_published(run, name, checks);
  if (std::ranges::all_of(report.checks, &observe::CheckResult::passed)) {
    observe::change_state_properties(run, project::external_marks_table(),
                                     [&](iceberg::Properties& marks) { marks[key] = mark; });
  } else {
    report.notes.emplace_back("another engine writes it, so its readers see these rows");
  }
  return report;
}

std::optional<catalog::TableName> unchecked_view_under(const observe::RunContext& run, const model::Model& model) {
  for (const catalog::View& view : model::through_views(run.lake.catalog, model).views) {
    const auto config = std::ranges::find(run.project.models, view.name.name, &project::ModelConfig::name);
    const std::vector<project::Check> checks = checks_to_mark(run.project, view.name);
    if (view.name.space != project::kGold || config == run.project.models.end() || checks.empty()) continue;
    if (!is_marked(view, checked_mark(model::view_state(run.lake.catalog, {.config = &*config}), checks)))
      return view.name;
  }
  return std::nullopt;
}

}  // namespace tarn::pipeline
