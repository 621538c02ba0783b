#pragma once

#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <memory>

#include "catalog/catalog.h"

namespace tarn::sql {

/// An Iceberg view as DuckDB's. Its SQL is parsed when it is first read, so one in another dialect can still be listed.
std::unique_ptr<duckdb::CatalogEntry> make_view_entry(duckdb::SchemaCatalogEntry& space, const catalog::View& view,
                                                      bool runs_confined_views);

}  // namespace tarn::sql
