#pragma once

#include <span>
#include <string_view>

#include "iceberg/table_metadata.h"

namespace tarn::table {

/// What a step says when `partition_by` or `sort_by` has changed.
constexpr std::string_view kNewLayoutNote =
    "new layout for later files; `tarn maintain --compact` rewrites the earlier ones";

/// The spec for `terms` that follows the table's own, as the Java library evolves one: a field whose source and
/// transform an earlier spec has keeps that id and name, and any other gets the next id and a name not used before.
iceberg::PartitionSpec evolve_spec(const iceberg::TableMetadata& metadata,
                                   std::span<const iceberg::PartitionTerm> terms);

}  // namespace tarn::table
