#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "iceberg/type.h"

namespace tarn::sql {

struct VisibleColumn {
  iceberg::Field field;    // with the type that the caller gets
  std::string expression;  // of the table's own columns; empty for the column as it is
};

/// What a caller gets of a table or a view.
struct Restriction {
  std::vector<VisibleColumn> columns;
  std::string row_filter;  // in parentheses; empty for none
};

/// The SELECT that gives it from `source`, which is anything that may follow FROM. With no columns it has one of nulls.
std::string restricted_query(const Restriction& restriction, std::string_view source);

}  // namespace tarn::sql
