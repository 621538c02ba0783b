#pragma once

#include <span>
#include <vector>

#include "iceberg/json.h"
#include "iceberg/table_update.h"

// Requirements and updates as the REST specification spells them.
namespace tarn::iceberg {

/// AssertRefs, which the specification lacks, becomes a requirement for each of its refs.
Json requirements_to_json(std::span<const TableRequirement> requirements);
Json updates_to_json(std::span<const TableUpdate> updates);

/// These throw kInvalidData, also for a kind that tarn lacks.
std::vector<TableRequirement> requirements_from_json(const Json& json);
std::vector<TableUpdate> updates_from_json(const Json& json);

}  // namespace tarn::iceberg
