#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <map>
#include <memory>
#include <mutex>

#include "sql/postgres_values.h"

namespace tarn::sql {

/// As much of Postgres's system catalogs, functions and types as its clients ask for. They are views and macros over
/// DuckDB's own listings, so they show what those do. Each is made when it is first named.
class PostgresCatalog {
 public:
  explicit PostgresCatalog(PostgresSettings settings) : settings_(std::move(settings)) {}

  /// Null if it has none of that name and kind. Safe to call from any thread.
  duckdb::CatalogEntry* find(duckdb::SchemaCatalogEntry& space, const duckdb::EntryLookupInfo& lookup);

 private:
  std::unique_ptr<duckdb::CatalogEntry> make(duckdb::SchemaCatalogEntry& space, duckdb::CatalogType kind,
                                             const std::string& name) const;

  PostgresSettings settings_;
  std::mutex mutex_;
  std::map<std::pair<duckdb::CatalogType, std::string>, std::unique_ptr<duckdb::CatalogEntry>> entries_;
};

}  // namespace tarn::sql
