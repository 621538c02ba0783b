#pragma once

#include "api/sight.h"
#include "diagnosis/finding.h"

namespace tarn::api {

/// The root causes of what is wrong with the table in the parameter `table`, or with any, as far as the caller sees.
/// Throws kDenied unless it may read `ops.runs`.
std::vector<diagnosis::Finding> diagnose(Sight& sight);

/// As the read `diagnosis` gives them.
Json diagnosis_json(Sight& sight, const std::vector<diagnosis::Finding>& findings);

}  // namespace tarn::api
