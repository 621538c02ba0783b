#pragma once

#include <memory>

#include "base/clock.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "catalog/catalog_settings.h"
#include "io/storage.h"

namespace tarn::catalog {

/// The AWS Glue Data Catalog, as Iceberg's GlueCatalog and Athena use it. A namespace is a database.
std::unique_ptr<Catalog> open_glue_catalog(const GlueSettings& settings, io::Storage& storage, Clock& clock,
                                           IdSource& ids);

}  // namespace tarn::catalog
