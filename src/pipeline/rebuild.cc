#include "pipeline/rebuild.h"

#include <algorithm>

#include "merge/merge.h"
#include "model/build_model.h"

namespace tarn::pipeline {

StepBody rebuilding(const catalog::TableName& table, const std::optional<merge::HourRange>& hours) {
  return [table, hours](const observe::RunContext& run, const table::Gate& gate) {
    if (table.space == project::kSilver) {
      const auto config = std::ranges::find(run.project.tables, table.name, &project::TableConfig::name);
      return merge::merge_table(run, *config, gate, merge::Rebuild{hours});
    }
    const std::vector<model::Model> models = model::order_models(run.project, run.lake.catalog);
    return model::build_model(run, *std::ranges::find(models, table, &model::Model::table), gate,
                              model::Reuse::kNothing);
  };
}

bool holds_a_rebuild(const catalog::Table& table) {
  const iceberg::Snapshot* held = table.metadata->head(table::kHeldBranch);
  return held != nullptr && (held->summary.contains(merge::kRebuiltKey) ||
                             table::progress_at(*table.metadata, held) == table::progress_of(*table.metadata));
}

}  // namespace tarn::pipeline
