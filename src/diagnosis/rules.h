#pragma once

#include "diagnosis/facts.h"
#include "diagnosis/finding.h"

namespace tarn::diagnosis {

/// The root causes of what is wrong with `table` and all that it is made from or, if that is empty, with anything.
/// Those upstream come first. It does no I/O.
std::vector<Finding> find_causes(const Facts& facts, const std::string& table);

}  // namespace tarn::diagnosis
