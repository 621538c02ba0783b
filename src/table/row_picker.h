#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "table/parquet_input.h"

namespace tarn::table {

/// Takes some rows of one flat column chunk. It decodes the others only as views, which is several times faster than
/// making an array of them all. Its calls belong inside ParquetInput::guard().
class RowPicker {
 public:
  /// Null unless the leaf is top-level, and stored as tarn stores `field`. `input` must outlive it.
  static std::unique_ptr<RowPicker> open(const ParquetInput& input, int row_group, int leaf,
                                         const iceberg::Field& field);

  virtual ~RowPicker() = default;

  /// `rows` count from the start of the row group, and rise, from call to call too.
  virtual Column pick(std::span<const uint32_t> rows) = 0;
};

}  // namespace tarn::table
