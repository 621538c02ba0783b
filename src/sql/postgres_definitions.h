#pragma once

#include <span>
#include <string_view>

// The text of PostgresCatalog's entries, in DuckDB's SQL. `@settings` stands for a map of the session's settings, and
// `@types` for the rows of postgres_types().
namespace tarn::sql {

struct PostgresDefinition {
  std::string_view name;
  std::string_view text;
};

/// Each has a SELECT.
std::span<const PostgresDefinition> postgres_views();
/// What a lake has none of. Each has its columns, as "name, count:int".
std::span<const PostgresDefinition> empty_postgres_tables();
/// Each has what follows the name in CREATE MACRO.
std::span<const PostgresDefinition> postgres_functions();

}  // namespace tarn::sql
