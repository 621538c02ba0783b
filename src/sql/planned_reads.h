#pragma once

#include <duckdb/main/database.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <functional>

#include "sql/guarded_engine.h"

namespace tarn::sql {

/// Has `visit` see the scans of tables in each plan of this database, once it is optimized. It may throw.
void watch_planned_scans(duckdb::DatabaseInstance& database,
                         std::function<void(std::span<duckdb::LogicalGet* const>)> visit);

/// The table's own columns among those that a scan reads, by their indexes.
std::vector<size_t> scanned_columns(const duckdb::LogicalGet& scan);

/// The size of what a TableScan will read, by its manifests. It is 0 for any other scan.
int64_t planned_bytes(const duckdb::LogicalGet& scan);

}  // namespace tarn::sql
