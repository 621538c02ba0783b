#pragma once

#include <cstdint>

#include "iceberg/scan_plan.h"
#include "iceberg/table_metadata.h"
#include "io/storage.h"

namespace tarn::table {

struct TableSize {
  int64_t rows = 0;  // without the deleted ones
  int64_t data_files = 0;
  int64_t delete_files = 0;
  int64_t bytes = 0;  // of both kinds
  int64_t data_bytes = 0;
  int64_t small_files = 0;   // of data
  int64_t deleted_rows = 0;  // that data files still hold

  int64_t average_file_bytes() const { return data_files > 0 ? data_bytes / data_files : 0; }
  double small_file_ratio() const;
  double delete_ratio() const;
};

/// The size of a scan of the whole table, from its plan and its delete files.
TableSize measure_table(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanPlan& plan);

/// A data file is small below this: a quarter of the table's target size.
int64_t small_file_bytes(const iceberg::TableMetadata& metadata);

}  // namespace tarn::table
