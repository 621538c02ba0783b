#pragma once

#include <optional>

#include "pipeline/selection.h"

namespace tarn::pipeline {

bool is_view(const Step& step);

/// Defines a model's view, and runs its checks unless they passed on the same definition and rows before. Nothing can
/// be held, so the caller skips what reads a view whose report has a check that did not pass.
observe::StepReport run_view_step(const observe::RunContext& run, const model::Model& model);

/// A view of the project that `model` reads, at any depth, and whose present rows have not passed its checks.
std::optional<catalog::TableName> unchecked_view_under(const observe::RunContext& run, const model::Model& model);

/// Like a view's, the checks of another engine's table hold nothing back. They run until they pass on what it has.
observe::StepReport check_external_table(const observe::RunContext& run, const catalog::TableName& name);

}  // namespace tarn::pipeline
