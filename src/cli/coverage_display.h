#pragma once

#include <span>

#include "quality/coverage.h"

namespace tarn::cli {

void print_coverage(std::span<const quality::Coverage> tables, bool json);

}  // namespace tarn::cli
