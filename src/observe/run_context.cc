#include "observe/run_context.h"

#include <algorithm>

namespace tarn::observe {

table::TableDraft RunContext::draft(const catalog::TableName& name, const table::TableDefinition& if_new) const {
  return draft(name, lake.catalog.load(name), if_new);
}

table::TableDraft RunContext::draft(const catalog::TableName& name, const std::optional<catalog::Table>& loaded,
                                    const table::TableDefinition& if_new) const {
  table::TableDraft made = loaded
                               ? table::TableDraft(*loaded)
                               : table::TableDraft(name, project.table_location(name.space, name.name), if_new, lake);
  made.annotate(std::string(kRunIdKey), run_id);
  return made;
}

int64_t RunContext::writer_memory_bytes() const {
  return std::min(project.memory_limit_bytes / (8 * executor.parallelism()), 256 * kMiB);
}

}  // namespace tarn::observe
