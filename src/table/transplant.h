#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>

#include "base/ids.h"
#include "iceberg/data_file.h"
#include "iceberg/table_metadata.h"
#include "io/storage.h"
#include "table/arrow_types.h"

namespace tarn::table {

/// Columns of a copy that do not come from its source.
struct MadeColumns {
  std::set<std::string, std::less<>> names;
  /// Is given a batch of nulls with one such column, and the number of its first row in the file.
  std::function<void(const Batch& nulls, int64_t first_row, const std::function<void(const Batch&)>& write)> fill;
};

/// Makes a file of `target` with all the rows of a file of `source`, matching columns by name. A column that both store
/// alike is copied as its compressed bytes, several times faster than rows are written; the others are encoded anew.
/// Gives nothing, and writes nothing, if `target` is partitioned, sorted or nested, or wants Bloom filters or
/// smaller files.
/// In v3 every row of the copy is a new row, with a new id: it is not for a file that updates rows of `target`, and a
/// file of `target` itself gives nothing.
std::optional<iceberg::DataFile> transplant_file(io::Storage& storage, IdSource& ids,
                                                 const iceberg::TableMetadata& source, const iceberg::DataFile& file,
                                                 const iceberg::TableMetadata& target, const MadeColumns& made = {});

}  // namespace tarn::table
