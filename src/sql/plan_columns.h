#pragma once

#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/logical_operator.hpp>
#include <variant>
#include <vector>

#include "sql/column_lineage.h"

namespace tarn::sql {

/// A column of a table or a file that a plan reads.
struct ScannedColumn {
  catalog::TableName table;
  std::string name;
  duckdb::LogicalType type;
};

/// Something that a column of a plan, or the choice of its rows, depends on.
struct PlanSource {
  std::variant<const duckdb::Expression*, duckdb::ColumnBinding> what;
  ColumnUse use = ColumnUse::kIdentity;
};

/// What defines each column of a bound plan. A binding is unique in its whole plan, so this needs no notion of scope,
/// and a correlated or recursive reference is like any other. It points into the plan.
struct PlanColumns {
  duckdb::column_binding_map_t<ScannedColumn> scanned;
  duckdb::column_binding_map_t<std::vector<PlanSource>> computed;  // a constant has no sources
  std::vector<PlanSource> row_sources;
};

/// `plan` is as the binder made it, before it is decorrelated or optimized.
PlanColumns index_plan(duckdb::LogicalOperator& plan);

}  // namespace tarn::sql
