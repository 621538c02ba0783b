#pragma once

#include <duckdb/planner/logical_operator.hpp>
#include <string>
#include <vector>

#include "sql/key_forms.h"

namespace tarn::sql {

using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;

/// One way in which a table's rows reach the result. A scan in a CTE has one for each use of the CTE.
struct TracedScan {
  Plan* scan = nullptr;  // where the plan holds it
  std::string table;
  /// For each column of the key, an expression of the scanned row such that the row can affect only the result's rows
  /// with that value. Null if there is none.
  std::vector<SharedExpression> key;
  std::string obstacle;  // if all are null, what stood in the way: "a LIMIT"
};

/// Follows `key`, expressions of the result's columns, down a plan that is not optimized yet, to each scan of the lake.
/// An operator that it does not know is an obstacle.
std::vector<TracedScan> trace_key(Plan& plan, const std::vector<SharedExpression>& key);

}  // namespace tarn::sql
