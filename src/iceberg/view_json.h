#pragma once

#include "iceberg/json.h"
#include "iceberg/view_metadata.h"

namespace tarn::iceberg {

Json view_version_to_json(const ViewVersion& version);
ViewVersion view_version_from_json(const Json& json);

}  // namespace tarn::iceberg
