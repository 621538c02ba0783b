#pragma once

#include <optional>
#include <string>

#include "catalog/catalog.h"
#include "iceberg/scan_plan.h"

// A partition spec explodes when it makes very many partitions with little data in each. Compaction cannot mend that,
// since no file spans two partitions.
namespace tarn::observe {

/// Says so, with the field at fault and a coarser choice, if the files of the table's current spec show it.
std::optional<std::string> partition_warning(const catalog::Table& table, const iceberg::ScanPlan& files);

/// Likewise, if its last change wrote very many files. Otherwise it reads nothing.
std::optional<std::string> partition_warning_for_batch(io::Storage& storage, const catalog::Table& table);

}  // namespace tarn::observe
