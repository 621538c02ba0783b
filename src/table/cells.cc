#include "table/cells.h"

#include <arrow/api.h>
#include <arrow/array/concatenate.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"

namespace tarn::table {

Cells::Cells(Column column) : column_(std::move(column)), first_bit_(column_->offset()) {
  const arrow::ArrayData& data = *column_->data();
  all_null_ = column_->null_count() == column_->length();
  if (all_null_) return;
  if (column_->null_count() > 0) validity_ = column_->null_bitmap_data();
  if (column_->type_id() == arrow::Type::BOOL) {
    bits_ = data.GetValues<uint8_t>(1, 0);
  } else if (arrow::is_binary_like(column_->type_id())) {
    offsets_ = data.GetValues<int32_t>(1);
    values_ = data.GetValues<char>(2, 0);
  } else {
    width_ = data.type->byte_width();
    values_ = data.GetValues<char>(1, data.offset * width_);
  }
}

bool Cells::is_constant() const {
  if (all_null_) return true;
  if (validity_ != nullptr) return false;
  const int64_t rows = column_->length();
  const std::string_view first = bytes(0);
  const auto width = static_cast<int64_t>(first.size());
  for (int64_t row = 1; row < rows && width_ == 0; ++row) {
    if (bits_ != nullptr ? bytes(row) != first : offsets_[row + 1] - offsets_[row] != width) return false;
  }
  // Cells of one width are all equal just when their bytes equal themselves shifted by one cell.
  return bits_ != nullptr || width == 0 || std::memcmp(first.data(), first.data() + width, (rows - 1) * width) == 0;
}

Column column_at(const arrow::RecordBatch& batch, std::span<const int> path) {
  Column column = batch.column(path.front());
  for (const int index : path.subspan(1)) {
    column = unwrap(static_cast<const arrow::StructArray&>(*column).GetFlattenedField(index));
  }
  return column;
}

std::vector<int> path_to_key(const iceberg::Schema& schema, iceberg::FieldId field_id) {
  std::vector<int> path = schema.path_to(field_id);
  const iceberg::Type* type = nullptr;
  bool repeats = false;
  for (const int index : path) {
    repeats = repeats || (type != nullptr && type->kind != iceberg::TypeKind::kStruct);
    type = &(type == nullptr ? schema.fields : type->fields)[index].type;
  }
  if (type == nullptr || type->is_nested() || repeats) {
    throw Error(ErrorKind::kInvalidData,
                std::format("the table has no primitive column with id {} outside lists and maps",
                            std::to_underlying(field_id)));
  }
  return path;
}

int64_t bytes_of_rows(const arrow::RecordBatch& batch) { return unwrap(arrow::util::ReferencedBufferSize(batch)); }

int64_t bytes_held_by(const arrow::RecordBatch& batch) {
  int64_t bytes = 0;
  for (arrow::ArrayDataVector left = batch.column_data(); !left.empty();) {
    const auto array = std::move(left.back());
    left.pop_back();
    left.append_range(array->child_data);
    for (const auto& buffer : array->buffers) bytes += buffer ? buffer->capacity() : 0;
  }
  return bytes;
}

int64_t rows_in(const arrow::RecordBatch& batch, int64_t bytes) {
  return std::max<int64_t>(bytes / (bytes_of_rows(batch) / batch.num_rows() + 1), 1);
}

Batch join_batches(arrow::RecordBatchVector batches) {
  if (batches.size() == 1) return batches.front();
  const auto schema = batches.front()->schema();
  std::vector<arrow::ArrayVector> pieces(schema->num_fields());
  for (const Batch& batch : batches) {
    for (int index = 0; index < schema->num_fields(); ++index) pieces[index].push_back(batch->column(index));
  }
  batches.clear();
  arrow::ArrayVector columns;
  for (arrow::ArrayVector& column : pieces) columns.push_back(unwrap(arrow::Concatenate(std::exchange(column, {}))));
  return arrow::RecordBatch::Make(schema, columns.front()->length(), columns);
}

}  // namespace tarn::table
