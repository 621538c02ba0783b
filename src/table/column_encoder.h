#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/chunk_bounds.h"
#include "table/page_codec.h"
#include "table/parquet_schema.h"
#include "table/shredding.h"
#include "table/value_dictionary.h"

namespace parquet {
class BlockSplitBloomFilter;
class PageWriter;
}  // namespace parquet

namespace tarn::table {

/// A dictionary pays only where values repeat. Elsewhere it costs a hash for each value, and compresses worse.
bool values_repeat(const Column& values);

/// Makes the pages of one column chunk, in memory. They are of version 1, and plain or from a dictionary: Spark's
/// vectorized reader long took no others.
class ColumnEncoder {
 public:
  /// The arguments must outlive it. `bloom_filter` is told of each value, and may be null.
  ColumnEncoder(const parquet::ColumnDescriptor& column, const ParquetLeaf& leaf, const WriteSettings& settings,
                bool tries_dictionary, parquet::BlockSplitBloomFilter* bloom_filter = nullptr);

  /// Throws kInvalidData for a decimal with too many digits.
  void add(const ShreddedColumn& rows);

  /// The last page is not compressed yet, so it will take less in the file.
  int64_t buffered_bytes() const;
  int64_t nan_count() const { return nan_count_; }

  /// Hands over the pages that need not wait for the dictionary to be whole.
  void write_ready_pages(parquet::PageWriter& writer);
  /// Hands over the rest, closes `writer`, and gives the chunk's uncompressed size.
  int64_t finish(parquet::PageWriter& writer, parquet::ColumnChunkMetaDataBuilder& description);

 private:
  struct Page {
    std::string compressed;
    int64_t plain_bytes = 0;
    int32_t slots = 0;
    bool has_indexes = false;
  };

  bool add_to_dictionary(const Column& values, const PlainValues& plain);
  void end_page();
  void write_dictionary(parquet::PageWriter& writer);

  const parquet::ColumnDescriptor& column_;
  const ParquetLeaf& leaf_;
  parquet::BlockSplitBloomFilter* bloom_filter_;
  PageCompressor compressor_;
  ChunkBounds bounds_;
  std::optional<ValueDictionary> dictionary_;  // until it is written
  bool uses_dictionary_;                       // until it is full
  bool has_written_dictionary_ = false;
  std::vector<Page> pages_;
  int64_t pages_bytes_ = 0;
  int64_t written_bytes_ = 0;  // uncompressed
  int64_t null_count_ = 0;
  int64_t nan_count_ = 0;

  // The open page.
  int64_t slots_ = 0;
  SmallNumbers repetition_;
  SmallNumbers definition_;
  SmallNumbers indexes_;
  std::string values_;
};

}  // namespace tarn::table
