#pragma once

#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>
#include <duckdb/transaction/transaction.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "catalog/catalog.h"
#include "sql/table_scan.h"

namespace tarn::sql {

/// What the attached database is made of.
struct LakeSource {
  io::Storage& storage;
  catalog::Catalog* catalog;  // null: there are no tables
  std::vector<catalog::Table> pinned_tables;
  TableScan scan;
};

/// The answer to any statement that would change the lake.
[[noreturn]] void refuse_write();

/// The lake as one DuckDB transaction sees it: the list of tables, and each table, is loaded once.
class LakeView final : public duckdb::Transaction {
 public:
  LakeView(duckdb::TransactionManager& owner, duckdb::ClientContext& client, const LakeSource& source)
      : Transaction(owner, client), source_(source) {}

  static LakeView& of(duckdb::ClientContext& client, duckdb::Catalog& database);

  /// With those that hold no table, and DuckDB's default one.
  const std::vector<std::string>& namespaces();
  /// Its tables and views, or just those of one kind. A pinned table hides a view of its name.
  std::vector<std::string> names_in(const std::string& space, std::optional<duckdb::CatalogType> kind = {});

  /// One of names_in(), now or at a point in its history. The entry lives as long as this does.
  duckdb::CatalogEntry& entry(duckdb::SchemaCatalogEntry& space, const std::string& name,
                              const duckdb::BoundAtClause* at);

  /// Has views bind as empty tables with their columns, so that lineage stops at them. Call it before any is named.
  void stop_at_views() { stops_at_views_ = true; }

 private:
  struct Listing {
    std::vector<std::string> namespaces;
    std::map<catalog::TableName, duckdb::CatalogType> kinds;  // of the tables and views
  };
  using EntryKey = std::tuple<catalog::TableName, const iceberg::Snapshot*, const iceberg::Schema*>;

  const Listing& listing();
  const catalog::Table& load(const catalog::TableName& name);
  duckdb::CatalogEntry& view_entry(duckdb::SchemaCatalogEntry& space, const catalog::TableName& name);

  const LakeSource& source_;
  std::mutex mutex_;  // catalog functions run on DuckDB's threads
  bool stops_at_views_ = false;
  std::optional<Listing> listing_;
  std::map<catalog::TableName, catalog::Table> tables_;
  std::map<EntryKey, std::unique_ptr<duckdb::TableCatalogEntry>> entries_;
  std::map<catalog::TableName, std::unique_ptr<duckdb::CatalogEntry>> view_entries_;
};

}  // namespace tarn::sql
