#pragma once

#include "model/model_graph.h"
#include "observe/run_context.h"

namespace tarn::model {

/// What a build may keep of the model's table. With kNothing it is a full build, even if nothing has changed.
enum class Reuse { kWhatIsCurrent, kNothing };

/// Replaces `gold.NAME` with the model's result, unless its SQL, its layout and its inputs are as they were at the last
/// build. It is skipped, with a note, while one of its inputs does not exist yet.
observe::StepReport build_model(const observe::RunContext& run, const Model& model, const table::Gate& gate = {},
                                Reuse reuse = Reuse::kWhatIsCurrent);

}  // namespace tarn::model
