#pragma once

#include <string>
#include <string_view>

#include "project/check_set.h"

namespace tarn::project {

/// Adds the checks of a ruleset of AWS Glue Data Quality. `file` is what messages call it.
void read_dqdl(std::string_view text, const std::string& file, const catalog::TableName& table, CheckSet& checks);

}  // namespace tarn::project
