#pragma once

#include <memory>

#include "base/clock.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "catalog/catalog_settings.h"
#include "io/storage.h"

namespace tarn::catalog {

/// Any catalog of Iceberg's REST specification. The credentials that it vends for a table go to `storage`.
std::unique_ptr<Catalog> open_rest_catalog(RestSettings settings, io::Storage& storage, Clock& clock, IdSource& ids);

}  // namespace tarn::catalog
