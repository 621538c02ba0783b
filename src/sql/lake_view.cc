#include "sql/lake_view.h"

#include <algorithm>
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>
#include <duckdb/storage/table_storage_info.hpp>
#include <format>
#include <set>
#include <utility>

#include "base/sql_text.h"
#include "base/text.h"
#include "iceberg/view_metadata.h"
#include "sql/duck_error.h"
#include "sql/duck_types.h"
#include "sql/metadata_columns.h"
#include "sql/view_entry.h"

namespace tarn::sql {
namespace {

class LakeTableEntry final : public duckdb::TableCatalogEntry {
 public:
  LakeTableEntry(duckdb::SchemaCatalogEntry& space, duckdb::CreateTableInfo& info, const LakeSource& source,
                 TableVersion version)
      : TableCatalogEntry(space.ParentCatalog(), space, info), source_(source), version_(std::move(version)) {}

  duckdb::TableFunction GetScanFunction(duckdb::ClientContext& context,
                                        duckdb::unique_ptr<duckdb::FunctionData>& bound) override {
    bound = called_by_duck(
        [&] { return source_.scan.bind(context, std::make_shared<ScanSource>(source_.storage, version_), this); });
    return source_.scan.function();
  }

  duckdb::unique_ptr<duckdb::BaseStatistics> GetStatistics(duckdb::ClientContext& /*context*/,
                                                           duckdb::column_t /*column*/) override {
    return nullptr;
  }
  duckdb::TableStorageInfo GetStorageInfo(duckdb::ClientContext& /*context*/) override { return {}; }
  duckdb::virtual_column_map_t GetVirtualColumns() const override { return metadata_columns(*version_.metadata); }
  /// Asked for by UPDATE, DELETE and MERGE alone.
  duckdb::vector<duckdb::column_t> GetRowIdColumns() const override { refuse_write(); }

 private:
  const LakeSource& source_;
  TableVersion version_;
};

std::unique_ptr<LakeTableEntry> make_table_entry(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                                 const LakeSource& source, const TableVersion& version) {
  return std::make_unique<LakeTableEntry>(
      space, *describe_table(space, name, version.schema->fields, version.metadata->properties), source, version);
}

std::unique_ptr<duckdb::CatalogEntry> make_stand_in_entry(duckdb::SchemaCatalogEntry& space, const LakeSource& source,
                                                          const catalog::View& view) {
  auto empty = std::make_shared<iceberg::TableMetadata>();
  empty->schemas = {view.metadata->schema()};
  empty->current_schema_id = view.metadata->schema().id;
  return make_table_entry(space, view.name.name, source, TableVersion::current(view.name.full(), std::move(empty)));
}

TableVersion travel(const TableVersion& current, const duckdb::BoundAtClause& at, duckdb::ClientContext& client) {
  if (at.GetValue().IsNull()) {
    throw Error(ErrorKind::kSql, std::format("the {} to read {} at is null", lower_case(at.Unit()), current.name));
  }
  if (equal_ignoring_case(at.Unit(), "version")) {
    return current.at_version(at.GetValue().ToString());
  }
  return current.at_time(instant_micros(client, at.GetValue()));
}

/// For a connection whose zone is UTC.
std::string at_clause_of(const duckdb::BoundAtClause* at, duckdb::ClientContext& client) {
  if (at == nullptr) return "";
  if (equal_ignoring_case(at->Unit(), "version") || at->GetValue().IsNull()) {
    return std::format(" AT (VERSION => {})", quote_literal(at->GetValue().ToString()));
  }
  return std::format(" AT (TIMESTAMP => make_timestamp({}))", instant_micros(client, at->GetValue()));
}

}  // namespace

std::unique_ptr<duckdb::CreateTableInfo> describe_table(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                                        std::span<const iceberg::Field> columns,
                                                        const iceberg::Properties& properties) {
  auto info = std::make_unique<duckdb::CreateTableInfo>(space, name);
  for (const iceberg::Field& field : columns) {
    if (field.required) {
      const duckdb::LogicalIndex index(info->columns.LogicalColumnCount());
      info->constraints.push_back(duckdb::make_uniq<duckdb::NotNullConstraint>(index));
    }
    duckdb::ColumnDefinition column(field.name, to_duck(field.type));
    if (!field.doc.empty()) {
      column.SetComment(duckdb::Value(field.doc));
    }
    info->columns.AddColumn(std::move(column));
  }
  if (const auto comment = properties.find("comment"); comment != properties.end()) {
    info->comment = duckdb::Value(comment->second);
  }
  return info;
}

void refuse_write() {
  throw to_duck(Error(ErrorKind::kSql, "the lake is read-only in SQL: its tables are written by `tarn run`",
                      "keep a result with a file in models/, or for this session with CREATE TEMP TABLE or VIEW"));
}

LakeView& LakeView::of(duckdb::ClientContext& client, duckdb::Catalog& database) {
  return Transaction::Get(client, database).Cast<LakeView>();
}

const std::vector<std::string>& LakeView::namespaces() { return listing().namespaces; }

std::vector<std::string> LakeView::names_in(const std::string& space, std::optional<duckdb::CatalogType> kind) {
  std::vector<std::string> names;
  for (const auto& [name, own_kind] : listing().kinds) {
    if (name.space == space && kind.value_or(own_kind) == own_kind) {
      names.push_back(name.name);
    }
  }
  return names;
}

std::vector<std::string> LakeView::listed_in(const std::string& space, std::optional<duckdb::CatalogType> kind) {
  std::vector<std::string> names = names_in(space, kind);
  if (guard() == nullptr) return names;
  std::erase_if(names, [&](const std::string& name) {
    return !called_by_duck([&] { return guard()->may_list({space, name}); });
  });
  return names;
}

duckdb::CatalogEntry& LakeView::entry(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                      const duckdb::BoundAtClause* at) {
  const bool is_view = listing().kinds.at({space.name, name}) == duckdb::CatalogType::VIEW_ENTRY;
  return called_by_duck([&]() -> duckdb::CatalogEntry& {
    const std::scoped_lock lock(mutex_);
    const std::string guarded_at = guard() != nullptr ? at_clause_of(at, *context.lock()) : "";
    if (is_view) {  // DuckDB hands `at` on to the tables under it
      return view_entry(space, {space.name, name}, guarded_at);
    }
    const catalog::Table& table = load({space.name, name});
    TableVersion version = TableVersion::current(table.name.full(), table.metadata);
    if (at != nullptr) {
      if (guard() != nullptr)
        guard()->entry_for(space, table, version, "");  // a denial comes before any word of snapshots
      version = travel(version, *at, *context.lock());
    }
    auto& entry = entries_[{table.name, version.snapshot, version.schema}];
    if (!entry && guard() != nullptr) entry = guard()->entry_for(space, table, version, guarded_at);
    if (!entry) {
      entry = with_context(version.name, [&] { return make_table_entry(space, name, source_, version); });
    }
    return *entry;
  });
}

const LakeView::Listing& LakeView::listing() {
  const std::scoped_lock lock(mutex_);
  if (listing_) {
    return *listing_;
  }
  std::set<std::string> spaces{DEFAULT_SCHEMA};
  std::map<catalog::TableName, duckdb::CatalogType> kinds;
  if (source_.catalog != nullptr) {
    spaces.insert_range(called_by_duck([&] { return source_.catalog->list_namespaces(); }));
    for (const catalog::TableName& view : called_by_duck([&] { return source_.catalog->list_views(); })) {
      kinds[view] = duckdb::CatalogType::VIEW_ENTRY;
    }
    for (const catalog::TableName& table : called_by_duck([&] { return source_.catalog->list_tables(); })) {
      kinds[table] = duckdb::CatalogType::TABLE_ENTRY;
    }
  }
  for (const catalog::Table& pinned : source_.pinned_tables) {
    kinds[pinned.name] = duckdb::CatalogType::TABLE_ENTRY;
  }
  for (const auto& [name, kind] : kinds) {
    spaces.insert(name.space);
  }
  listing_ = Listing{{spaces.begin(), spaces.end()}, std::move(kinds)};
  return *listing_;
}

const catalog::Table& LakeView::load(const catalog::TableName& name) {
  if (const auto pinned = std::ranges::find(source_.pinned_tables, name, &catalog::Table::name);
      pinned != source_.pinned_tables.end()) {
    return *pinned;
  }
  if (!tables_.contains(name)) {
    std::optional<catalog::Table> loaded = source_.catalog->load(name);
    if (!loaded) {
      throw Error(ErrorKind::kNotFound, std::format("{} has just been dropped", name.full()));
    }
    tables_.emplace(name, std::move(*loaded));
  }
  return tables_.at(name);
}

duckdb::CatalogEntry& LakeView::view_entry(duckdb::SchemaCatalogEntry& space, const catalog::TableName& name,
                                           const std::string& at) {
  auto& entry = view_entries_[{name, at}];
  if (!entry) {
    const std::optional<catalog::View> view = source_.catalog->load_view(name);
    if (!view) {
      throw Error(ErrorKind::kNotFound, std::format("{} has just been dropped", name.full()));
    }
    if (guard() != nullptr) entry = guard()->entry_for(space, *view, at);
    if (entry) return *entry;
    entry = with_context(name.full(), [&] {
      return stops_at_views_ ? make_stand_in_entry(space, source_, *view)
                             : make_view_entry(space, *view, source_.runs_confined_views);
    });
  }
  return *entry;
}

}  // namespace tarn::sql
