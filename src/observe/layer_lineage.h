#pragma once

#include "observe/table_lineage.h"
#include "project/table_config.h"

// The lineage of the tables that tarn derives from a source, which follows from the table's file.
namespace tarn::observe {

/// Bronze, quarantine, silver and, if it is kept, history.
std::vector<catalog::TableName> layers_of(const project::TableConfig& config);

/// The source's files or bronze, whichever one of those is made from.
catalog::TableName layer_input(const project::TableConfig& config, const catalog::TableName& layer);

/// Without a schema, as for a table that is not built yet, it has the declared columns.
TableLineage layer_lineage(const project::TableConfig& config, const catalog::TableName& layer,
                           const iceberg::Schema* schema);

}  // namespace tarn::observe
