#include "table/parquet_output.h"

#include <arrow/array.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/decimal.h"
#include "table/cells.h"
#include "table/parquet_statistics.h"

namespace tarn::table {
namespace {

template <typename Physical>
void write_values(parquet::ColumnWriter& writer, const ShreddedColumn& column,
                  const typename Physical::c_type* values) {
  static_cast<parquet::TypedColumnWriter<Physical>&>(writer).WriteBatch(column.slots, column.definition_levels,
                                                                        column.repetition_levels, values);
}

/// For values whose form in Parquet is not their form in memory.
template <typename Physical, typename Convert>
void write_converted(parquet::ColumnWriter& writer, const ShreddedColumn& column, Convert convert) {
  const int64_t count = column.values->length();
  const auto values = std::make_unique_for_overwrite<typename Physical::c_type[]>(count);
  for (int64_t row = 0; row < count; ++row) values[row] = convert(row);
  write_values<Physical>(writer, column, values.get());
}

template <typename Physical>
void write_integers(parquet::ColumnWriter& writer, const ShreddedColumn& column) {
  using Integer = typename Physical::c_type;
  if (column.values->type_id() != arrow::Type::DECIMAL128) {
    return write_values<Physical>(writer, column, column.values->data()->GetValues<Integer>(1));
  }
  const Cells cells(column.values);
  write_converted<Physical>(writer, column, [&](int64_t row) { return static_cast<Integer>(cells.as<Int128>(row)); });
}

/// Gives the number of NaNs.
template <typename Physical>
int64_t write_reals(parquet::ColumnWriter& writer, const ShreddedColumn& column) {
  const auto* values = column.values->data()->GetValues<typename Physical::c_type>(1);
  write_values<Physical>(writer, column, values);
  return std::count_if(values, values + column.values->length(), [](auto value) { return std::isnan(value); });
}

const uint8_t* unsigned_bytes(const char* bytes) { return reinterpret_cast<const uint8_t*>(bytes); }

void write_fixed(parquet::ColumnWriter& writer, const ShreddedColumn& column) {
  const Cells cells(column.values);
  const int64_t width = writer.descr()->type_length();
  const bool is_decimal = column.values->type_id() == arrow::Type::DECIMAL128;
  std::string big_endian(is_decimal ? column.values->length() * width : 0, '\0');
  write_converted<parquet::FLBAType>(writer, column, [&](int64_t row) {
    const char* cell = cells.bytes(row).data();
    if (!is_decimal) return parquet::FLBA(unsigned_bytes(cell));
    std::reverse_copy(cell, cell + width, &big_endian[row * width]);
    return parquet::FLBA(unsigned_bytes(&big_endian[row * width]));
  });
}

void write_byte_arrays(parquet::ColumnWriter& writer, const ShreddedColumn& column) {
  const Cells cells(column.values);
  write_converted<parquet::ByteArrayType>(writer, column, [&](int64_t row) {
    // Parquet's statistics take a null pointer for "no value", and a column of empty strings may have no buffer.
    const std::string_view cell = cells.bytes(row);
    return parquet::ByteArray(cell.empty() ? std::string_view("") : cell);
  });
}

/// Arrow's decimals can hold more digits than their type says, which the narrower form in Parquet would wrap.
void check_precision(const Column& values, const ParquetLeaf& leaf) {
  const iceberg::Type& type = leaf.field->type;
  if (type.kind != iceberg::TypeKind::kDecimal) return;
  const Int128 limit = power_of_ten(type.precision);
  const Cells cells(values);
  for (int64_t row = 0, rows = values->length(); row < rows; ++row) {
    if (const auto unscaled = cells.as<Int128>(row); unscaled >= limit || unscaled <= -limit) {
      throw Error(ErrorKind::kInvalidData,
                  std::format("column {}: a value does not fit {}", leaf.name, iceberg::to_string(type)),
                  "give the column a wider type");
    }
  }
}

std::vector<iceberg::ColumnStats> column_stats(const parquet::FileMetaData& footer, const FileLayout& layout,
                                               std::span<const int64_t> nan_counts) {
  std::vector<iceberg::ColumnStats> columns;
  for (int index = 0; index < std::ssize(layout.parquet.leaves); ++index) {
    if (layout.metrics[index].kind == MetricsMode::Kind::kNone) continue;
    const ParquetLeaf& leaf = layout.parquet.leaves[index];
    const iceberg::Type& type = leaf.field->type;
    const ChunkStatistics statistics = file_statistics(footer, index, type);
    if (leaf.repeated) {  // Parquet counts an empty list as a null element
      columns.push_back({.field_id = leaf.field->id, .size_bytes = statistics.size_bytes});
      continue;
    }
    columns.push_back(to_column_stats(statistics, *leaf.field, layout.metrics[index]));
    if (type.kind == iceberg::TypeKind::kFloat || type.kind == iceberg::TypeKind::kDouble) {
      columns.back().nan_count = nan_counts[index];
    }
  }
  std::ranges::sort(columns, {}, &iceberg::ColumnStats::field_id);
  return columns;
}

}  // namespace

parquet::WriterProperties::Builder properties_builder(const WriteSettings& settings) {
  parquet::WriterProperties::Builder builder;
  builder.compression(settings.codec)
      ->compression_level(settings.compression_level)
      ->data_page_version(parquet::ParquetDataPageVersion::V1)
      ->enable_page_checksum()
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None);
  return builder;
}

std::shared_ptr<arrow::KeyValueMetadata> as_key_values(const iceberg::Properties& notes) {
  if (notes.empty()) return nullptr;
  auto key_values = std::make_shared<arrow::KeyValueMetadata>();
  for (const auto& [key, value] : notes) key_values->Append(key, value);
  return key_values;
}

bool values_repeat(const Column& values) {
  const Cells cells(values);
  std::vector<size_t> hashes(std::min(values->length(), ParquetWriter::kSampleRows));
  for (int64_t row = 0; row < std::ssize(hashes); ++row) hashes[row] = std::hash<std::string_view>{}(cells.bytes(row));
  std::ranges::sort(hashes);
  const auto repeats = std::ranges::unique(hashes).size();
  return repeats >= hashes.size() / 2;
}

int64_t write_column(parquet::ColumnWriter& writer, const ShreddedColumn& column, const ParquetLeaf& leaf) {
  check_precision(column.values, leaf);
  switch (writer.type()) {
    case parquet::Type::FLOAT: return write_reals<parquet::FloatType>(writer, column);
    case parquet::Type::DOUBLE: return write_reals<parquet::DoubleType>(writer, column);
    case parquet::Type::INT32: write_integers<parquet::Int32Type>(writer, column); break;
    case parquet::Type::INT64: write_integers<parquet::Int64Type>(writer, column); break;
    case parquet::Type::BYTE_ARRAY: write_byte_arrays(writer, column); break;
    case parquet::Type::FIXED_LEN_BYTE_ARRAY: write_fixed(writer, column); break;
    default:
      const auto& flags = static_cast<const arrow::BooleanArray&>(*column.values);
      write_converted<parquet::BooleanType>(writer, column, [&](int64_t row) { return flags.Value(row); });
  }
  return 0;
}

iceberg::DataFile describe_written(const std::string& location, const parquet::FileMetaData& footer,
                                   const FileLayout& layout, std::span<const int64_t> nan_counts) {
  iceberg::DataFile file{
      .path = location, .record_count = footer.num_rows(), .columns = column_stats(footer, layout, nan_counts)};
  ensure(file.record_count > 0, "no file is empty");
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    file.split_offsets.push_back(row_group_offset(footer, group));
  }
  return file;
}

}  // namespace tarn::table
