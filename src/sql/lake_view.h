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

/// Stands between a caller's SQL and the lake's names. It is called from any thread.
class EntryGuard {
 public:
  using Entry = std::unique_ptr<duckdb::CatalogEntry>;
  virtual ~EntryGuard() = default;

  virtual bool may_list(const catalog::TableName& name) = 0;
  /// What the caller gets in place of a table or a view; null for the thing itself. They throw if it gets nothing. `at`
  /// is its AT clause as SQL, or empty.
  virtual Entry entry_for(duckdb::SchemaCatalogEntry& space, const catalog::Table& table, const TableVersion& version,
                          const std::string& at) = 0;
  virtual Entry entry_for(duckdb::SchemaCatalogEntry& space, const catalog::View& view, const std::string& at) = 0;
  /// A view, function or type that comes before DuckDB's own. Null if there is none.
  virtual duckdb::CatalogEntry* find_builtin(duckdb::SchemaCatalogEntry& space,
                                             const duckdb::EntryLookupInfo& lookup) = 0;
};

/// What the attached database is made of.
struct LakeSource {
  io::Storage& storage;
  catalog::Catalog* catalog;  // null: there are no tables
  std::vector<catalog::Table> pinned_tables;
  TableScan scan;
  EntryGuard* guard = nullptr;
  bool runs_confined_views = false;
};

/// A table with these columns, and the comment among these properties.
std::unique_ptr<duckdb::CreateTableInfo> describe_table(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                                        std::span<const iceberg::Field> columns,
                                                        const iceberg::Properties& properties);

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

  /// Those of them that the guard lets be known.
  std::vector<std::string> listed_in(const std::string& space, std::optional<duckdb::CatalogType> kind = {});
  EntryGuard* guard() const { return source_.guard; }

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
  duckdb::CatalogEntry& view_entry(duckdb::SchemaCatalogEntry& space, const catalog::TableName& name,
                                   const std::string& at);

  const LakeSource& source_;
  std::mutex mutex_;  // catalog functions run on DuckDB's threads
  bool stops_at_views_ = false;
  std::optional<Listing> listing_;
  std::map<catalog::TableName, catalog::Table> tables_;
  std::map<EntryKey, EntryGuard::Entry> entries_;
  std::map<std::pair<catalog::TableName, std::string>, EntryGuard::Entry> view_entries_;
};

}  // namespace tarn::sql
