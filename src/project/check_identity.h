#pragma once

#include <string>

#include "project/check.h"

namespace tarn::project {

/// Text that differs between any two checks that could judge the same rows differently.
std::string describe_exactly(const Check& check);

}  // namespace tarn::project
