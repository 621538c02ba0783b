#pragma once

#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::model {

/// A line for each model that reads `table`, at any remove, and for each exposure that depends on any of these, with
/// its owner. A silver table's history counts as the table.
std::vector<std::string> describe_readers(const observe::RunContext& run, const catalog::TableName& table);

}  // namespace tarn::model
