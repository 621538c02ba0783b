#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/table_metadata.h"

// Following a top-level column through a table's schemas: a rename keeps its id, and a rewrite under another type its
// name. Another column may take a name that it has left.
namespace tarn::govern {

/// The table's schemas, oldest first, and then the current one.
std::vector<iceberg::Schema> schemas_in_order(const iceberg::TableMetadata& table);

/// The names of the column that had this one in the schema of this id or, failing that, had it last. Its latest comes
/// first, and those that are now another column's are left out. Just `name` if no schema has it.
std::vector<std::string> names_through(const std::vector<iceberg::Schema>& schemas, const std::string& name,
                                       std::optional<int> schema_id);

/// One of the table's schemas, with its columns' latest names.
iceberg::Schema with_latest_names(const iceberg::TableMetadata& table, const iceberg::Schema& schema);

}  // namespace tarn::govern
