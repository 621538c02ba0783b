#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "iceberg/manifest.h"
#include "io/storage.h"
#include "table/arrow_types.h"

namespace tarn::table {

struct JoinedRows {
  size_t files = 0;
  std::vector<Batch> batches;  // all their rows, in order
};

/// Reads as one the first of some small files that are stored alike, and gives what a FileReader of each would. It may
/// take none, as when one is damaged: read them singly then. Only storage's failures are thrown.
JoinedRows read_small_files(io::Storage& storage, const iceberg::TableMetadata& metadata,
                            std::span<const iceberg::ManifestEntry* const> files, const iceberg::Schema& projection);

}  // namespace tarn::table
