#pragma once

#include <span>
#include <string>

#include "iceberg/table_metadata.h"

namespace tarn::table {

/// The properties that stand for `z_order_by` and `bloom_filters`, with each column spelled as `schema` spells it.
/// Throws kProject for a column that it lacks, or whose type does not fit.
iceberg::Properties column_properties(const iceberg::Schema& schema, std::span<const std::string> z_order_by,
                                      std::span<const std::string> bloom_filters);

}  // namespace tarn::table
