#pragma once

#include <memory>
#include <string>

#include "base/clock.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "io/storage.h"

namespace tarn::catalog {

/// A Postgres database in the layout of Iceberg's JDBC catalog, which Spark, Trino and PyIceberg open too. It connects
/// when first asked, and again after a break. The first commit makes its tables; until then the catalog is empty.
std::unique_ptr<Catalog> open_postgres_catalog(std::string url, std::string catalog_name, io::Storage& storage,
                                               Clock& clock, IdSource& ids);

}  // namespace tarn::catalog
