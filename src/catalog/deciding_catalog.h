#pragma once

#include <memory>

#include "base/clock.h"
#include "base/ids.h"
#include "catalog/catalog.h"
#include "io/storage.h"

namespace tarn::catalog {

/// Commits of several tables, for a catalog that takes one table at a time. The first table's commit decides, and holds
/// the other tables' parts in a property until they have landed too. Whoever loads that table finishes them first.
std::unique_ptr<Catalog> with_deciding_commits(std::unique_ptr<Catalog> single, io::Storage& storage, Clock& clock,
                                               IdSource& ids);

}  // namespace tarn::catalog
