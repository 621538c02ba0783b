#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/data_file.h"
#include "io/storage.h"
#include "table/arrow_types.h"
#include "table/parquet_schema.h"
#include "table/write_settings.h"

namespace tarn::table {

/// What all the files of one writer have in common. `schema` must outlive it.
struct FileLayout {
  const iceberg::Schema& schema;
  ParquetSchema parquet;
  WriteSettings settings;
  std::vector<MetricsMode> metrics;  // for each leaf
  std::vector<int> bloom_leaves;     // those that get a Bloom filter
  iceberg::Properties footer_notes;
};

/// The layout of a table's data files of `schema`, with row groups that fit in half of `memory_bytes`.
FileLayout data_layout(const iceberg::TableMetadata& metadata, const iceberg::Schema& schema, int64_t memory_bytes);

class ChunkWriter;
class ColumnEncoder;

/// One new Parquet file. Destroying it before close() removes it.
class ParquetWriter {
 public:
  /// So many rows are enough to choose each column's encoding by.
  static constexpr int64_t kSampleRows = 2048;
  /// Merges skip and share out work by row group, so row groups are far smaller than is usual.
  static constexpr int64_t kRowGroupRows = int64_t{128} * 1024;

  /// `sample` is like the rows to come, and is not written. `layout` must outlive the writer.
  ParquetWriter(io::Storage& storage, std::string location, const FileLayout& layout, const arrow::RecordBatch& sample);
  ~ParquetWriter();

  /// Encodes rows into the open row group, which is in memory, and ends it whenever it is full.
  void write(const arrow::RecordBatch& batch);
  void end_row_group();

  const std::string& location() const { return location_; }
  int64_t written_bytes() const;
  /// The open row group. Its last pages are not compressed yet, so it will take less in the file.
  int64_t buffered_bytes() const;
  /// About what the ended row groups take in memory: their descriptions, and what storage has yet to send.
  int64_t held_memory_bytes() const;

  /// The file's path, counts and statistics. It must have a row.
  iceberg::DataFile close();

 private:
  void begin_row_group();
  void encode(const arrow::RecordBatch& batch);

  std::string location_;
  const FileLayout& layout_;
  std::vector<bool> tries_dictionary_;  // for each leaf
  std::unique_ptr<ChunkWriter> file_;
  std::vector<ColumnEncoder> columns_;  // of the open row group, if there is one
  int64_t rows_in_group_ = 0;
};

}  // namespace tarn::table
