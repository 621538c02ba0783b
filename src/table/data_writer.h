#pragma once

#include <memory>
#include <vector>

#include "base/ids.h"
#include "base/units.h"
#include "iceberg/data_file.h"
#include "iceberg/table_metadata.h"
#include "io/storage.h"
#include "table/arrow_types.h"

namespace tarn::table {

class FreshRows;

/// Where the rows of a v3 table's new files get `_row_id` and `_last_updated_sequence_number`.
enum class Lineage {
  /// From the commit: all are new rows. The only choice in v2.
  kInherited,
  /// From two more columns, as in iceberg::with_lineage(). A null is inherited, so a row that only moves has both
  /// values as FileReader gave them, an updated row has its old id and a null, and a new row has two nulls.
  kStored,
};

/// Writes rows as Parquet files of a table's current schema, spec and sort order, with their statistics. Files end near
/// `write.target-file-size-bytes`, and none is empty. Without a sort order, a partition's rows keep their order, within
/// a file and from each file to the next. For one thread at a time. Destroying it before finish() removes its files.
class DataWriter {
 public:
  /// Holds about `memory_bytes` at most, however many partitions there are. The arguments must outlive it.
  DataWriter(io::Storage& storage, IdSource& ids, const iceberg::TableMetadata& metadata,
             int64_t memory_bytes = 64 * kMiB, Lineage lineage = Lineage::kInherited);
  ~DataWriter();

  /// The table's columns, and the lineage columns after them if they are stored.
  const iceberg::Schema& schema() const;

  /// Keys and values for the footers of the files that are opened from now on.
  void set_footer_notes(iceberg::Properties notes);

  /// Tells `rows`, which must outlive it, of all that it writes. Call it first.
  void keep_rows_in(FreshRows& rows);

  /// `batch` has the types of to_arrow(schema()), as conform() gives them.
  /// Throws kInvalidData for a null in a required column.
  void write(const Batch& batch);

  std::vector<iceberg::DataFile> finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::table
