#pragma once

#include <arrow/type_fwd.h>

#include <optional>

#include "model/model_graph.h"
#include "observe/run_context.h"

namespace tarn::model {

/// A draft of the model's table, new or as `existing` is, with the columns of `result` and the model's settings.
/// Throws kProject if they make no table.
table::TableDraft draft_for_result(const observe::RunContext& run, const Model& model,
                                   const std::optional<catalog::Table>& existing, const arrow::Schema& result);

/// Gives the table the properties that the model's keys stand for, and drops those that they no longer do.
void declare_model_properties(const project::TableSettings& settings, table::TableDraft& draft);

}  // namespace tarn::model
