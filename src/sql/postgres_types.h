#pragma once

#include <duckdb/common/types/value.hpp>
#include <span>
#include <string_view>

#include "sql/postgres_values.h"

namespace tarn::sql {

struct PostgresType {
  PostgresOid oid = 0;
  PostgresOid array_oid = 0;
  std::string_view name;      // "int4"
  std::string_view sql_name;  // "integer"
  int16_t size = -1;
  char category = 'U';
  duckdb::LogicalTypeId duck = duckdb::LogicalTypeId::VARCHAR;
};

constexpr PostgresOid kJsonOid = 114;
constexpr PostgresOid kJsonbOid = 3802;
constexpr PostgresOid kTextArrayOid = 1009;

/// Postgres counts days and microseconds from 2000.
constexpr int32_t kPostgresEpochDays = 10'957;
constexpr int64_t kPostgresEpochMicros = kPostgresEpochDays * 86'400'000'000LL;

std::span<const PostgresType> postgres_types();
/// The type with this oid, or that of its elements. Null if tarn knows none.
const PostgresType* find_postgres_type(PostgresOid oid);

PostgresColumn postgres_column(std::string name, const duckdb::LogicalType& type);

/// Text is left for DuckDB to cast. Throws kSql for bytes that are no value of the type.
duckdb::Value decode_parameter(const PostgresParameter& parameter);

/// The elements of an array of one dimension in the text format, such as {a,"b c",NULL}. Throws kSql for any other
/// text.
std::vector<std::optional<std::string>> read_array_text(std::string_view text);

}  // namespace tarn::sql
