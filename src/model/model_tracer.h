#pragma once

#include <optional>
#include <span>

#include "model/model_graph.h"
#include "observe/table_lineage.h"
#include "sql/engine.h"
#include "table/lake.h"

namespace tarn::model {

/// Finds models' column lineage, with one DuckDB for all of them, which starts when it is first needed.
class ModelTracer {
 public:
  /// What they refer to must outlive it.
  ModelTracer(const project::Project& project, const table::Lake& lake) : project_(project), lake_(lake) {}

  /// From the model's SQL and its inputs' columns as they are now. Throws if the SQL does not bind.
  observe::TableLineage trace(const Model& model);

  /// The same, from a cache under `.tarn/` while the SQL and the columns of `tables` are as they were then. Those are
  /// the model's inputs and its result.
  observe::TableLineage trace_cached(const Model& model, std::span<const observe::TableState> tables);

 private:
  const project::Project& project_;
  table::Lake lake_;
  std::optional<sql::Engine> engine_;
};

}  // namespace tarn::model
