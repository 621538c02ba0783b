#pragma once

#include <memory>
#include <vector>

#include "pipeline/lane.h"

namespace tarn::pipeline {

/// Those that the project has work for: one for each source, and one each for files, models and upkeep.
std::vector<std::unique_ptr<Lane>> make_lanes(const Lane::Parts& parts);

}  // namespace tarn::pipeline
