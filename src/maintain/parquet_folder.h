#pragma once

#include <string>
#include <vector>

#include "maintain/register.h"

namespace tarn::maintain {

/// A new table at `table_location` whose one snapshot has the Parquet files in `request.location`, which may also be
/// one file. It reads footers, and a partition column that they leave in doubt. What it passes over goes to `notes`.
table::TableDraft draft_for_parquet_folder(const observe::RunContext& run, const RegisterRequest& request,
                                           const std::string& table_location, std::vector<std::string>& notes);

}  // namespace tarn::maintain
