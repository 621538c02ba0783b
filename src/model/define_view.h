#pragma once

#include <functional>
#include <optional>
#include <string>

#include "model/model_graph.h"
#include "observe/run_context.h"

namespace tarn::model {

/// The property of a view that holds its view_state() as of when its checks last passed.
constexpr const char* kCheckedProperty = "tarn.checked";

/// Makes `gold.NAME` an Iceberg view of the model's SQL, with a new version only if that or its columns changed.
/// `review` sees the columns of a new version before it is committed, and may throw. A table of that name is kept
/// aside. It is skipped, with a note, while one of its inputs does not exist yet.
observe::StepReport define_view(const observe::RunContext& run, const Model& model,
                                const std::function<void(const iceberg::Schema&)>& review);

struct ViewState {
  std::string hash;                // of all that decides the view's rows: its definition, and the tables under it
  bool has_unseen_inputs = false;  // so the rows may change although the hash does not
};

ViewState view_state(catalog::Catalog& catalog, const Model& model);
/// The same of whatever the model reads.
ViewState state_of(catalog::Catalog& catalog, const Model& model);

}  // namespace tarn::model
