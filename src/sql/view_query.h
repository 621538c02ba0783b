#pragma once

#include <span>
#include <string>
#include <string_view>

#include "iceberg/type.h"

// The text of a view's SQL. None of this starts a database.
namespace tarn::sql {

/// What a view's metadata calls tarn's SQL.
constexpr std::string_view kViewDialect = "duckdb";

/// A model's one SELECT without the semicolons that end it, so that it can stand in parentheses. Throws kProject if its
/// columns depend on the rows, as a view's cannot.
std::string as_view_query(const std::string& query);

/// `query`, whose columns are `found`, giving the types of `wanted`. What is added is SQL that other engines read too,
/// as far as the names and types allow.
std::string with_column_types(const std::string& query, std::span<const iceberg::Field> found,
                              std::span<const iceberg::Field> wanted);

}  // namespace tarn::sql
