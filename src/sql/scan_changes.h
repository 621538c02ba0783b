#pragma once

#include <duckdb/planner/operator/logical_get.hpp>
#include <string>

#include "sql/query_slice.h"

namespace tarn::sql {

/// A query for the distinct rows that `scan` now gives more or less often than at the input's earlier snapshot. It
/// starts with the scan's columns. A row that was rewritten, or changed only in columns that are not read, is not one.
std::string changes_query(const duckdb::LogicalGet& scan, const SliceInput& input);

}  // namespace tarn::sql
