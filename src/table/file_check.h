#pragma once

#include "iceberg/data_file.h"
#include "io/storage.h"

namespace tarn::table {

/// Throws kInvalidData, naming the file, unless it has a Parquet footer with the rows that its manifest says and, if
/// `decodes_pages`, every page decodes and matches its checksum. Other formats and encryption are kUnsupported.
void check_parquet_file(io::Storage& storage, const iceberg::DataFile& file, bool decodes_pages);

}  // namespace tarn::table
