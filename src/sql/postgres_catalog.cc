#include "sql/postgres_catalog.h"

#include <algorithm>
#include <array>
#include <duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/type_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/common/string_util.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <format>
#include <ranges>

#include "base/sql_text.h"
#include "base/text.h"
#include "sql/postgres_definitions.h"
#include "sql/postgres_types.h"

namespace tarn::sql {
namespace {

constexpr auto kTextTypes = std::to_array<std::string_view>(
    {"name", "regclass", "regnamespace", "regproc", "regprocedure", "regrole", "regtype", "jsonb"});

/// A query with no rows, from "name, count:int, flags:text[]". A column with no type is text.
std::string empty_relation(std::string_view columns) {
  std::vector<std::string> nulls;
  for (const auto part : std::views::split(columns, ',')) {
    const std::string_view column = trim(std::string_view(part));
    const size_t colon = column.find(':');
    nulls.push_back(std::format("NULL::{} AS {}", colon == std::string_view::npos ? "text" : column.substr(colon + 1),
                                column.substr(0, colon)));
  }
  return std::format("SELECT {} WHERE false", join(nulls, ", "));
}

/// A definition with its lists of types and settings filled in.
std::string filled_definition(std::string_view definition, const PostgresSettings& settings) {
  std::vector<std::string> types;
  for (const PostgresType& type : postgres_types()) {
    const std::string duck = type.oid == kJsonOid                          ? "JSON"
                             : type.duck == duckdb::LogicalTypeId::DECIMAL ? "DECIMAL"
                                                                           : duckdb::LogicalType(type.duck).ToString();
    types.push_back(std::format("({}, '{}', '{}', {}, '{}', 0, {}, '{}', {})", type.oid, type.name, type.sql_name,
                                type.size, type.category, type.array_oid, duck, types.size()));
    types.push_back(std::format("({}, '_{}', '{}[]', -1, 'A', {}, 0, '{}[]', {})", type.array_oid, type.name,
                                type.sql_name, type.oid, duck, types.size()));
  }
  std::vector<std::string> pairs;
  for (const auto& [name, value] : settings)
    pairs.push_back(std::format("{}: {}", quote_literal(name), quote_literal(value)));
  return duckdb::StringUtil::Replace(duckdb::StringUtil::Replace(std::string(definition), "@types", join(types, ", ")),
                                     "@settings", std::format("MAP {{{}}}", join(pairs, ", ")));
}

}  // namespace

duckdb::CatalogEntry* PostgresCatalog::find(duckdb::SchemaCatalogEntry& space, const duckdb::EntryLookupInfo& lookup) {
  const std::scoped_lock lock(mutex_);
  const std::pair key(lookup.GetCatalogType(), lower_case(lookup.GetEntryName()));
  if (const auto known = entries_.find(key); known != entries_.end()) return known->second.get();
  auto made = make(space, key.first, key.second);
  return made ? entries_.emplace(key, std::move(made)).first->second.get() : nullptr;
}

std::unique_ptr<duckdb::CatalogEntry> PostgresCatalog::make(duckdb::SchemaCatalogEntry& space, duckdb::CatalogType kind,
                                                            const std::string& name) const {
  using enum duckdb::CatalogType;
  const auto definition_in = [&](std::span<const PostgresDefinition> definitions) {
    const auto found = std::ranges::find(definitions, name, &PostgresDefinition::name);
    return found == definitions.end() ? std::nullopt : std::optional(found->text);
  };
  if (kind == TYPE_ENTRY && std::ranges::contains(kTextTypes, name)) {
    duckdb::CreateTypeInfo info(name, duckdb::LogicalType::VARCHAR);
    return std::make_unique<duckdb::TypeCatalogEntry>(space.ParentCatalog(), space, info);
  }
  if (kind == TABLE_ENTRY || kind == VIEW_ENTRY) {
    const auto query = definition_in(postgres_views());
    const auto columns = definition_in(empty_postgres_tables());
    if (!query && !columns) return nullptr;
    duckdb::CreateViewInfo info(space, name);
    info.query =
        duckdb::CreateViewInfo::ParseSelect(query ? filled_definition(*query, settings_) : empty_relation(*columns));
    return std::make_unique<duckdb::ViewCatalogEntry>(space.ParentCatalog(), space, info);
  }
  const auto macro = kind == SCALAR_FUNCTION_ENTRY || kind == TABLE_FUNCTION_ENTRY ? definition_in(postgres_functions())
                                                                                   : std::nullopt;
  if (!macro) return nullptr;
  duckdb::Parser parser;
  parser.ParseQuery(std::format("CREATE MACRO {}{}", quote_identifier(name), filled_definition(*macro, settings_)));
  auto& info = parser.statements.front()->Cast<duckdb::CreateStatement>().info->Cast<duckdb::CreateMacroInfo>();
  if (info.type == TABLE_MACRO_ENTRY)
    return std::make_unique<duckdb::TableMacroCatalogEntry>(space.ParentCatalog(), space, info);
  return std::make_unique<duckdb::ScalarMacroCatalogEntry>(space.ParentCatalog(), space, info);
}

}  // namespace tarn::sql
