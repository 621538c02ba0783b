#pragma once

#include <span>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::quality {

struct ColumnCoverage {
  std::string column;
  std::vector<std::string> checks;    // by name
  std::vector<std::string> contract;  // what its declaration enforces: "key", "required", "constraints"

  bool is_covered() const { return !checks.empty() || !contract.empty(); }
};

/// What watches over each of a table's own columns.
struct Coverage {
  catalog::TableName table;
  std::vector<ColumnCoverage> columns;
  std::vector<std::string> table_checks;  // those about no column
};

/// `table.metadata` is null for a view, and for a table that is not built yet, which has only its declared columns.
Coverage coverage_of(const observe::RunContext& run, const catalog::Table& table,
                     std::span<const project::Check> checks);

}  // namespace tarn::quality
