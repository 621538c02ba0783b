#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "table/arrow_types.h"

namespace tarn::table {

/// The cells of a primitive column as bytes, for loops that hash, compare or copy them whatever their type.
class Cells {
 public:
  /// `column` is in its Iceberg form.
  explicit Cells(Column column);

  const arrow::Array& column() const { return *column_; }

  bool is_null(int64_t row) const { return all_null_ || (validity_ != nullptr && !bit(validity_, row)); }

  /// Numbers are little-endian, and a boolean is one byte. Meaningless for a null.
  std::string_view bytes(int64_t row) const {
    if (offsets_ != nullptr) return {values_ + offsets_[row], static_cast<size_t>(offsets_[row + 1] - offsets_[row])};
    if (bits_ != nullptr) return {bit(bits_, row) ? "\1" : "\0", 1};
    return {values_ + row * width_, static_cast<size_t>(width_)};
  }

  /// The cell of a column whose values are Ts.
  template <typename T>
  T as(int64_t row) const {
    T value;
    std::memcpy(&value, values_ + row * sizeof(T), sizeof(T));
    return value;
  }

  /// Whether all cells are null, or all have the same bytes.
  bool is_constant() const;

 private:
  bool bit(const uint8_t* bitmap, int64_t row) const {
    return ((bitmap[(first_bit_ + row) >> 3] >> ((first_bit_ + row) & 7)) & 1) != 0;
  }

  Column column_;
  bool all_null_ = false;
  int64_t first_bit_ = 0;
  const uint8_t* validity_ = nullptr;
  const uint8_t* bits_ = nullptr;
  const int32_t* offsets_ = nullptr;
  const char* values_ = nullptr;
  int64_t width_ = 0;
};

/// The column at a Schema::path_to() that leads through structs only. It is null wherever a struct above it is.
Column column_at(const arrow::RecordBatch& batch, std::span<const int> path);

/// Schema::path_to() for a field that rows are partitioned, sorted or matched by.
/// Throws kInvalidData unless the schema has it, as a primitive outside lists and maps.
std::vector<int> path_to_key(const iceberg::Schema& schema, iceberg::FieldId field_id);

/// The memory that the rows of `batch` take, without the rest of any buffer that it is a slice of.
int64_t bytes_of_rows(const arrow::RecordBatch& batch);

/// The memory that keeping `batch` keeps, with all the room of its buffers.
int64_t bytes_held_by(const arrow::RecordBatch& batch);

/// About how many of its rows take so many bytes, and one at least.
int64_t rows_in(const arrow::RecordBatch& batch, int64_t bytes);

/// Joins column by column, and lets go of each as it is done, so that the rows are never in memory twice.
Batch join_batches(arrow::RecordBatchVector batches);

}  // namespace tarn::table
