#pragma once

#include "pages/page.h"

namespace tarn::pages {

/// A line for each column, and what of it is exact.
Section profile_section(const Facts& facts);

}  // namespace tarn::pages
