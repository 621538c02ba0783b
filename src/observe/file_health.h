#pragma once

#include "iceberg/table_metadata.h"
#include "observe/health.h"

namespace tarn::observe {

/// From the summary of `main`. To count small files it reads no manifest of a small or unchanged table, and only the
/// new ones of a table that has lost no data file since `earlier`.
FileHealth measure_files(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileHealth& earlier);

/// Adds the present counts if they have changed. Older ones are thinned out, so that about 40 at most are left.
void note_file_counts(std::vector<FileCount>& counts, const FileHealth& files, int64_t now_micros);

/// From the summary of `main`, the rows that no position delete has removed.
int64_t summarized_rows(const iceberg::TableMetadata& metadata);

}  // namespace tarn::observe
