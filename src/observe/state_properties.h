#pragma once

#include <functional>

#include "observe/run_context.h"

// A table of `state` that has no rows, and keeps a few values in its properties.
namespace tarn::observe {

/// Empty if there is no such table.
iceberg::Properties load_state_properties(catalog::Catalog& catalog, const catalog::TableName& name);

/// Commits what `change` makes of the latest properties, and gives that. It is called again if another writer comes
/// first.
iceberg::Properties change_state_properties(const RunContext& run, const catalog::TableName& name,
                                            const std::function<void(iceberg::Properties&)>& change);

}  // namespace tarn::observe
