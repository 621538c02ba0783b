#pragma once

#include <string>

#include "project/arguments.h"

namespace tarn::project {

/// An expectation's `row_condition` as SQL, from any form that Great Expectations stores. Empty if it has none.
std::string read_row_condition(Arguments& arguments);

}  // namespace tarn::project
