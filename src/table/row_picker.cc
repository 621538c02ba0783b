#include "table/row_picker.h"

#include <arrow/api.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "table/chunk_writer.h"

namespace tarn::table {
namespace {

template <typename Physical>
class TypedPicker final : public RowPicker {
 public:
  TypedPicker(const parquet::ColumnDescriptor& column, std::unique_ptr<parquet::PageReader> pages,
              std::shared_ptr<arrow::DataType> type)
      : reader_(std::static_pointer_cast<parquet::TypedColumnReader<Physical>>(
            parquet::ColumnReader::Make(&column, std::move(pages)))),
        type_(std::move(type)) {}

  Column pick(std::span<const uint32_t> rows) override {
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      return gather(rows, arrow::BinaryBuilder(), [](Value value) { return std::string_view(value); });
    } else if constexpr (std::is_same_v<Value, parquet::FLBA>) {
      const int width = reader_->descr()->type_length();
      if (is_decimal()) {
        return gather(rows, arrow::Decimal128Builder(type_),
                      [&](Value value) { return unwrap(arrow::Decimal128::FromBigEndian(value.ptr, width)); });
      }
      return gather(rows, arrow::FixedSizeBinaryBuilder(type_), [](Value value) { return value.ptr; });
    } else {
      if constexpr (std::is_same_v<Value, int32_t> || std::is_same_v<Value, int64_t>) {
        if (is_decimal()) {
          return gather(rows, arrow::Decimal128Builder(type_), [](Value value) { return arrow::Decimal128(value); });
        }
      }
      return gather(rows, typename arrow::CTypeTraits<Value>::BuilderType(), std::identity());
    }
  }

 private:
  using Value = typename Physical::c_type;
  static constexpr int64_t kBlockRows = 1024;

  bool is_decimal() const { return type_->id() == arrow::Type::DECIMAL128; }

  Column gather(std::span<const uint32_t> rows, auto builder, auto convert) {
    check(builder.Reserve(std::ssize(rows)));
    for (const uint32_t row : rows) {
      while (row >= block_end_) read_block();
      const int64_t place = row - block_begin_;
      if (has_nulls_ && levels_[place] == 0) {
        check(builder.AppendNull());
      } else {
        check(builder.Append(convert(values_[has_nulls_ ? values_before_[place] : place])));
      }
    }
    return unwrap(unwrap(builder.Finish())->View(type_));
  }

  void read_block() {
    int64_t value_count = 0;
    const int64_t rows = reader_->ReadBatch(kBlockRows, levels_.data(), nullptr, values_.data(), &value_count);
    has_nulls_ = value_count < rows;
    if (has_nulls_) std::exclusive_scan(levels_.begin(), levels_.begin() + rows, values_before_.begin(), int16_t{0});
    if (rows == 0 || (has_nulls_ && values_before_[rows - 1] + levels_[rows - 1] != value_count)) {
      throw Error(ErrorKind::kInvalidData, "a row group does not have as many rows as the footer says");
    }
    block_begin_ = std::exchange(block_end_, block_end_ + rows);
  }

  std::shared_ptr<parquet::TypedColumnReader<Physical>> reader_;
  std::shared_ptr<arrow::DataType> type_;
  int64_t block_begin_ = 0;
  int64_t block_end_ = 0;
  bool has_nulls_ = false;
  std::array<int16_t, kBlockRows> levels_{};
  std::array<int16_t, kBlockRows> values_before_{};
  std::array<Value, kBlockRows> values_{};
};

bool is_stored_as_tarn_would(const parquet::ColumnDescriptor& stored, iceberg::Field field) {
  if (field.type.is_nested() || field.type.kind == iceberg::TypeKind::kUnknown) return false;
  field.required = stored.max_definition_level() == 0;
  const iceberg::Schema schema{.fields = {std::move(field)}};
  parquet::SchemaDescriptor wanted;
  wanted.Init(to_parquet(schema).root);
  return stored_alike(stored, *wanted.Column(0));
}

}  // namespace

std::unique_ptr<RowPicker> RowPicker::open(const ParquetInput& input, int row_group, int leaf,
                                           const iceberg::Field& field) {
  const parquet::ColumnDescriptor& column = *input.footer().schema()->Column(leaf);
  if (!is_stored_as_tarn_would(column, field)) return nullptr;
  const auto make = [&]<typename Physical>(Physical) -> std::unique_ptr<RowPicker> {
    return std::make_unique<TypedPicker<Physical>>(column, input.pages(row_group, leaf), to_arrow(field.type));
  };
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN: return make(parquet::BooleanType());
    case parquet::Type::INT32: return make(parquet::Int32Type());
    case parquet::Type::INT64: return make(parquet::Int64Type());
    case parquet::Type::FLOAT: return make(parquet::FloatType());
    case parquet::Type::DOUBLE: return make(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY: return make(parquet::ByteArrayType());
    default: return make(parquet::FLBAType());
  }
}

}  // namespace tarn::table
