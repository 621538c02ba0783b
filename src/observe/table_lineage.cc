#include "observe/table_lineage.h"

namespace tarn::observe {

TableState current_state(catalog::Catalog& catalog, const catalog::TableName& name) {
  if (is_file(name)) return {name};
  if (const auto table = catalog.load(name)) return {name, table->metadata, table->metadata->head()};
  const auto view = catalog.load_view(name);
  return {.name = name, .view = view ? view->metadata : nullptr};
}

}  // namespace tarn::observe
