#pragma once

#include "model/model_graph.h"

namespace tarn::model {

/// `model`, with each of its inputs that is a view replaced by what that view reads as it is published, at any depth.
/// The views go to `views`.
Model through_views(catalog::Catalog& catalog, Model model);

}  // namespace tarn::model
