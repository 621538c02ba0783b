#pragma once

#include "iceberg/table_metadata.h"
#include "observe/health.h"

namespace tarn::observe {

/// From the summary of `main`. To count small files it reads no manifest of a small or unchanged table, and only the
/// new ones of a table that has lost no data file since `earlier`.
FileHealth measure_files(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileHealth& earlier);

/// Likewise, the rows that no position delete has removed.
int64_t summarized_rows(const iceberg::TableMetadata& metadata);

}  // namespace tarn::observe
