#pragma once

#include <arrow/io/type_fwd.h>

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "iceberg/data_file.h"
#include "iceberg/manifest.h"
#include "iceberg/table_metadata.h"
#include "io/storage.h"
#include "table/arrow_types.h"

namespace tarn::table {

/// A file of our storage, for Arrow's readers.
std::shared_ptr<arrow::io::RandomAccessFile> open_for_arrow(io::Storage& storage, const std::string& location);

class FreshRows;
class ParquetInput;

struct RowGroup {
  int64_t first_row = 0;
  int64_t rows = 0;
};

/// One Parquet file of a table, with all its rows: deletes are the caller's to apply. For one thread at a time.
/// Errors name the file; other formats and encrypted files are kUnsupported.
class FileReader {
 public:
  /// The arguments must outlive the reader.
  FileReader(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::DataFile& file);
  /// Such a reader also gives row lineage: put iceberg::row_id_field() or last_updated_field() in a projection, or use
  /// iceberg::with_lineage(). Values are stored or else inherited; they are null for rows that have no ids yet, in v2
  /// and in the commit that upgrades.
  FileReader(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ManifestEntry& entry);
  ~FileReader();

  const std::vector<RowGroup>& row_groups() const;
  /// Throws kInvalidData unless they have the rows that the manifest says, on which any numbering of rows rests.
  void check_row_count() const;
  const ParquetInput& input() const;

  /// What the footer says of one row group, in the form that iceberg::stats_may_match() takes. Bounds are whole.
  iceberg::DataFile describe(size_t row_group) const;

  /// See DataWriter::set_footer_notes(). Empty if there is none.
  std::string footer_note(std::string_view key) const;
  /// Whether it stores the column, and without a Bloom filter.
  bool lacks_bloom_filter(iceberg::FieldId column) const;

  /// Streams one row group as `projection`, in batches of a few megabytes, each with its first row's number in the
  /// file. Columns are found by field id or name mapping, and promoted. One that the file lacks is its identity
  /// partition value, else its initial default, else null.
  void read(size_t row_group, const iceberg::Schema& projection,
            const std::function<void(const Batch&, int64_t first_row)>& visit);

  using PickedVisitor = std::function<void(const Batch&, std::span<const uint32_t> rows)>;
  /// Likewise for only these rows, which count from the start of the row group, and rise.
  void read_rows(size_t row_group, const iceberg::Schema& projection, std::span<const uint32_t> rows,
                 const PickedVisitor& visit);

  /// Has reads take what they can from `rows`, which must outlive it.
  void prefer(const FreshRows& rows);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::table
