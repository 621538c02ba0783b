#pragma once

#include <functional>

#include "iceberg/deletion_vector.h"
#include "iceberg/scan_plan.h"
#include "table/file_reader.h"

namespace tarn::table {

/// Streams one file's rows as `projection`, but for those in `deleted`.
void read_live_rows(FileReader& reader, const iceberg::RowSet& deleted, const iceberg::Schema& projection,
                    const std::function<void(const Batch&)>& visit);

/// Streams the live rows of the planned files as `projection`, in order, on the calling thread.
/// `projection` may have the columns of iceberg/row_lineage.h.
void read_rows(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanPlan& plan,
               const iceberg::Schema& projection, const std::function<void(const Batch&)>& visit);

}  // namespace tarn::table
