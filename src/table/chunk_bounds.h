#pragma once

#include <cstdint>
#include <memory>

#include "table/plain_values.h"

namespace parquet {
class ColumnChunkMetaDataBuilder;
class Statistics;
}  // namespace parquet

namespace tarn::table {

/// The statistics of one column chunk that is being written.
class ChunkBounds {
 public:
  /// `column` must outlive it.
  explicit ChunkBounds(const parquet::ColumnDescriptor& column);

  void add(const PlainValues& values);
  /// Once, after the last add().
  void describe(int64_t null_count, parquet::ColumnChunkMetaDataBuilder& description);

 private:
  std::shared_ptr<parquet::Statistics> statistics_;
};

}  // namespace tarn::table
