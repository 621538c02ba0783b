#pragma once

#include <vector>

#include "project/sodacl_item.h"

namespace tarn::project {

/// A `schema` check: one check for its `fail`, and one for its `warn`.
std::vector<Check> read_soda_schema(SodaItem& item);

}  // namespace tarn::project
