#pragma once

#include <compare>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/catalog.h"

// Which columns a query's result is made from. Engine::trace() finds out.
namespace tarn::sql {

enum class ColumnUse {
  // Direct: the input's values go into the output's. A condition of CASE or of an aggregate's FILTER counts.
  kIdentity,
  kTransformation,
  kAggregation,
  // Indirect: they choose, group or order rows.
  kFilter,
  kJoin,
  kGroupBy,
  kSort,
  kWindow,
};

inline bool is_direct(ColumnUse use) { return use <= ColumnUse::kAggregation; }

/// "identity", "group_by".
std::string_view to_string(ColumnUse use);

struct ColumnInput {
  catalog::TableName table;  // a file has no namespace, and its path for a name
  std::string column;
  std::string field;  // if only a part of the column is used: "address.city". A list's level has no name
  ColumnUse use = ColumnUse::kIdentity;

  auto operator<=>(const ColumnInput&) const = default;
};

/// It may have an input too many, but never lacks a direct one.
struct QueryLineage {
  struct Output {
    std::string name;
    std::vector<ColumnInput> inputs;  // the direct ones, and those that order or partition this column's own function
  };

  std::vector<Output> columns;
  std::vector<ColumnInput> row_inputs;  // the indirect ones of the whole result
};

}  // namespace tarn::sql
