#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/ids.h"
#include "iceberg/deletion_vector.h"
#include "iceberg/scan_plan.h"
#include "iceberg/table_metadata.h"
#include "io/storage.h"

namespace tarn::table {

struct RowsToDelete {
  const iceberg::ScanFile* file = nullptr;  // as planned, with its deletes so far
  iceberg::RowSet rows;                     // the ones that go now
};

/// Writes deletes for TableDraft::add_files(). `metadata` is the draft's, and a data file is in one call per draft.
///   v2  one position delete file for each partition that loses rows, sorted by path and position.
///   v3  one Puffin file, with a deletion vector for each data file. A vector also holds the rows of the file's earlier
///       vector and position deletes, and the commit drops what it replaces.
std::vector<iceberg::DataFile> write_deletes(io::Storage& storage, IdSource& ids,
                                             const iceberg::TableMetadata& metadata,
                                             std::span<const RowsToDelete> deletes);

/// Writes one position delete file in place of another that had `record_count` rows. That one may have had some of
/// them twice, so the last is repeated until the count, which manifest lists and summaries hold too, is the same.
iceberg::DataFile rewrite_position_deletes(io::Storage& storage, const std::string& location,
                                           std::map<std::string, iceberg::RowSet> rows_by_path, int64_t record_count);

}  // namespace tarn::table
