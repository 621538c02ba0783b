#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/ids.h"
#include "iceberg/deletion_vector.h"
#include "table/file_reader.h"

namespace tarn::table {

/// Packs the live rows of one partition's files into new files, in order. A large row group stays one, and its pages
/// are filtered without being decoded; small ones are joined. For one thread at a time. Destroying it before finish()
/// removes its files.
class RowGroupPacker {
 public:
  /// A row group with fewer live rows is small.
  static constexpr int64_t kLargeRows = int64_t{32} * 1024;

  /// Not if it is nested, or wants Bloom filters or small files.
  static bool can_write(const iceberg::TableMetadata& target);

  /// `source` describes the files that are read, and `target` those written. In v3 rows keep their lineage.
  /// It holds about `memory_bytes` at most. The references must outlive it.
  RowGroupPacker(io::Storage& storage, IdSource& ids, const iceberg::TableMetadata& source,
                 const iceberg::TableMetadata& target, int64_t memory_bytes, iceberg::Properties footer_notes);
  ~RowGroupPacker();

  /// Takes the row groups that start from `begin_row` up to `end_row`, without the `dead` rows. Gives their rows.
  RowGroup add(const iceberg::ManifestEntry& entry, const iceberg::RowSet& dead, int64_t begin_row, int64_t end_row);

  /// The files have the spec and the partition of those that were added.
  std::vector<iceberg::DataFile> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::table
