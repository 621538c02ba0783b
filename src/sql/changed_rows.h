#pragma once

#include <duckdb/main/database.hpp>

namespace tarn::sql {

/// Adds `rows_added(table, from, to)` and `rows_removed(table, from, to)`: the rows that are live in one version of a
/// table of the lake and not in the other, by file and position, with the columns of the version that has them.
void register_changed_rows(duckdb::DatabaseInstance& database);

}  // namespace tarn::sql
