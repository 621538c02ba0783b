#pragma once

#include <optional>
#include <vector>

#include "model/model_graph.h"
#include "observe/step_report.h"

namespace tarn::model {

/// `model`, with each of its inputs that is a view replaced by what that view reads as it is published, at any depth.
/// The views go to `views`.
Model through_views(catalog::Catalog& catalog, Model model);

/// The tables that such a model reads. Nothing if one has yet to be published, and `report` then says so.
std::optional<std::vector<catalog::Table>> load_inputs(catalog::Catalog& catalog, const Model& model,
                                                       observe::StepReport& report);

}  // namespace tarn::model
