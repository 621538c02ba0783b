#include "maintain/own_tables.h"

#include <algorithm>

#include "govern/erasure_log.h"
#include "govern/vault.h"
#include "project/table_names.h"

namespace tarn::maintain {

TableOwner owner_of(const project::Project& project, const catalog::TableName& name) {
  for (const project::TableConfig& source : project.tables) {
    if (name.name.starts_with(source.name) && std::ranges::contains(project::tables_of_source(source.name), name)) {
      return {.source = &source};
    }
  }
  for (const project::ModelConfig& model : project.models) {
    if (name == project::gold_table(model.name) || name == project::kept_table(model.name)) return {.model = &model};
  }
  return {.is_shared = name.space == project::kOps || name == govern::vault_name() || name == govern::erasures_name() ||
                       name == project::source_records_table() || name == project::access_table() ||
                       name == project::external_marks_table() || project::is_policy_copy(name)};
}

}  // namespace tarn::maintain
