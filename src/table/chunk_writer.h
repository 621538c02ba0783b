#pragma once

#include <parquet/bloom_filter.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "table/parquet_output.h"

namespace tarn::table {

/// Whether the bytes of one column's pages would do for the other.
bool stored_alike(const parquet::ColumnDescriptor& left, const parquet::ColumnDescriptor& right);

/// One new Parquet file, written a column chunk at a time, so that each chunk can be made in its own way. Destroying it
/// before close() removes it. Its calls belong inside while_writing().
class ChunkWriter {
 public:
  /// Where one chunk goes.
  struct Chunk {
    int leaf = 0;
    parquet::ColumnChunkMetaDataBuilder& description;
    int64_t& nan_count;  // of the whole file
  };
  /// Hands batches that have a leaf's column to its argument.
  using Batches = std::function<void(const std::function<void(const Batch&)>&)>;

  /// `layout` must outlive it.
  ChunkWriter(io::Storage& storage, std::string location, const FileLayout& layout);

  const parquet::ColumnDescriptor& column(int leaf) const { return *columns_.Column(leaf); }
  const WriteSettings& settings() const { return layout_.settings; }
  ParquetSink& sink() { return *sink_; }
  std::string created_by() const { return properties_->created_by(); }
  int row_group_count() const { return row_group_count_; }

  /// An empty filter for the leaf's chunk of the next row group, which the caller fills.
  parquet::BlockSplitBloomFilter& begin_bloom_filter(int leaf);

  /// `write_chunk` is called for each leaf, and gives the chunk's uncompressed size.
  void add_row_group(int64_t rows, const std::function<int64_t(const Chunk&)>& write_chunk);

  // Two ways to write one. The first is for a top-level column.
  int64_t encode(const Chunk& chunk, const Batches& batches);
  std::unique_ptr<parquet::PageWriter> open_pages(const Chunk& chunk);

  /// The file's path, counts and statistics. It must have a row.
  iceberg::DataFile close();

 private:
  std::string location_;
  const FileLayout& layout_;
  std::shared_ptr<ParquetSink> sink_;
  std::vector<int64_t> nan_counts_;
  parquet::SchemaDescriptor columns_;
  std::shared_ptr<parquet::WriterProperties> properties_;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer_;
  int row_group_count_ = 0;
  std::map<int, parquet::BlockSplitBloomFilter> bloom_filters_;  // by leaf
  parquet::IndexLocations bloom_locations_;
};

}  // namespace tarn::table
