#pragma once

#include <string>
#include <vector>

#include "model/model_graph.h"
#include "observe/run_context.h"

// A model's `schema` is a contract: with its SQL, which must give those columns, and with its readers, who keep them.
namespace tarn::model {

/// The columns of a model's result as its table or view has them: the declared ones with their declared types,
/// descriptions and `required`. Throws kProject if one is missing, or if a cast to its type could change a value.
std::vector<iceberg::Field> apply_contract(const observe::RunContext& run, const Model& model,
                                           std::vector<iceberg::Field> result);

/// What readers of `before` would miss in `after`, a line each, at any depth: a column that is gone, a type that
/// changed and was not promoted, a required column that is now optional. `declared` tells renames.
std::vector<std::string> breaking_changes(const std::vector<iceberg::Field>& before,
                                          const std::vector<iceberg::Field>& after,
                                          const std::vector<project::ColumnConfig>& declared);

/// The columns that readers of a model's table or view are promised: those that its published contract or its present
/// one declares.
std::vector<iceberg::Field> promised_columns(catalog::Catalog& catalog, const Model& model);

}  // namespace tarn::model
