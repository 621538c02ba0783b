#pragma once

#include <duckdb/planner/logical_operator.hpp>
#include <optional>
#include <string>

namespace tarn::sql {

/// What in a plan may give another result from the same tables, such as "now()".
std::optional<std::string> find_unrepeatable(duckdb::LogicalOperator& plan);

}  // namespace tarn::sql
