#pragma once

#include <vector>

#include "iceberg/json.h"
#include "iceberg/table_update.h"

namespace tarn::iceberg {

/// What the REST specification's CreateTableRequest comes to, with all ids given afresh, as the Java library does. It
/// has no UUID, and a location only if the request does. Throws kInvalidData.
std::vector<TableUpdate> updates_for_new_table(const Json& request);

}  // namespace tarn::iceberg
