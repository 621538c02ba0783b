#include "table/parquet_statistics.h"

#include <parquet/metadata.h>
#include <parquet/schema.h>
#include <parquet/statistics.h>

#include <cmath>
#include <cstring>
#include <utility>

#include "base/decimal.h"

namespace tarn::table {
namespace {

template <typename Stored, typename Wide>
iceberg::Value plain_number(const std::string& bytes) {
  if (bytes.size() != sizeof(Stored)) return {};
  Stored number;
  std::memcpy(&number, bytes.data(), sizeof number);
  return Wide{number};
}

/// A plainly encoded value, by its physical type alone.
iceberg::Value physical_value(parquet::Type::type physical, const std::string& bytes) {
  switch (physical) {
    case parquet::Type::BOOLEAN: return bytes.size() == 1 ? iceberg::Value((bytes[0] & 1) != 0) : iceberg::Value();
    case parquet::Type::INT32: return plain_number<int32_t, int64_t>(bytes);
    case parquet::Type::INT64: return plain_number<int64_t, int64_t>(bytes);
    case parquet::Type::FLOAT: return plain_number<float, double>(bytes);
    case parquet::Type::DOUBLE: return plain_number<double, double>(bytes);
    case parquet::Type::BYTE_ARRAY:
    case parquet::Type::FIXED_LEN_BYTE_ARRAY: return bytes;
    default: return {};
  }
}

bool has_timestamp_unit(const parquet::ColumnDescriptor& column, parquet::LogicalType::TimeUnit::unit unit) {
  const parquet::LogicalType& logical = *column.logical_type();
  return logical.is_timestamp() && static_cast<const parquet::TimestampLogicalType&>(logical).time_unit() == unit;
}

/// Whether a column stores the very numbers or bytes of `type`, in its order, or else a timestamp's milliseconds.
bool stores_as_is(const parquet::ColumnDescriptor& column, const iceberg::Type& type) {
  using enum iceberg::TypeKind;
  using Unit = parquet::LogicalType::TimeUnit;
  const parquet::LogicalType& logical = *column.logical_type();
  const parquet::Type::type physical = column.physical_type();
  const bool is_signed = (logical.is_none() || logical.is_int()) && column.sort_order() == parquet::SortOrder::SIGNED;
  switch (type.kind) {
    case kBoolean: return physical == parquet::Type::BOOLEAN;
    case kInt: return is_signed && physical == parquet::Type::INT32;
    case kLong: return is_signed && (physical == parquet::Type::INT32 || physical == parquet::Type::INT64);
    case kFloat: return physical == parquet::Type::FLOAT;
    case kDouble: return physical == parquet::Type::FLOAT || physical == parquet::Type::DOUBLE;
    case kDecimal: return logical.is_decimal() && column.type_scale() == type.scale;
    case kDate: return logical.is_date();
    case kTime:
      return logical.is_time() && static_cast<const parquet::TimeLogicalType&>(logical).time_unit() == Unit::MICROS;
    case kTimestamp:
    case kTimestampTz: return has_timestamp_unit(column, Unit::MICROS) || has_timestamp_unit(column, Unit::MILLIS);
    case kTimestampNs:
    case kTimestampTzNs: return has_timestamp_unit(column, Unit::NANOS);
    case kString:
    case kBinary: return physical == parquet::Type::BYTE_ARRAY && !logical.is_decimal();
    case kUuid: return physical == parquet::Type::FIXED_LEN_BYTE_ARRAY && column.type_length() == 16;
    case kFixed: return physical == parquet::Type::FIXED_LEN_BYTE_ARRAY && column.type_length() == type.length;
    default: return false;
  }
}

/// Null if it is of no use. `zero` stands for either zero.
iceberg::Value decode_bound(const parquet::ColumnDescriptor& column, const iceberg::Type& type,
                            const std::string& bytes, double zero) {
  iceberg::Value value = physical_value(column.physical_type(), bytes);
  if (const auto* real = std::get_if<double>(&value)) {
    if (std::isnan(*real)) return {};
    return *real == 0 ? zero : *real;
  }
  if (const auto* millis = std::get_if<int64_t>(&value);
      millis != nullptr && has_timestamp_unit(column, parquet::LogicalType::TimeUnit::MILLIS)) {
    int64_t micros = 0;
    return __builtin_mul_overflow(*millis, 1000, &micros) ? iceberg::Value() : iceberg::Value(micros);
  }
  if (type.kind == iceberg::TypeKind::kDecimal) {
    if (const auto* whole = std::get_if<int64_t>(&value)) return Int128{*whole};
    const auto unscaled = iceberg::is_null(value) ? std::nullopt : decimal_from_bytes(bytes);
    return unscaled ? iceberg::Value(*unscaled) : iceberg::Value();
  }
  if (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY && std::ssize(bytes) != column.type_length()) {
    return {};
  }
  return value;
}

}  // namespace

ChunkStatistics chunk_statistics(const parquet::FileMetaData& footer, int row_group, int column,
                                 const iceberg::Type& type) {
  const auto group = footer.RowGroup(row_group);
  const auto chunk = group->ColumnChunk(column);
  ChunkStatistics result{.size_bytes = chunk->total_compressed_size(), .value_count = chunk->num_values()};
  const auto encoded = chunk->is_stats_set() ? chunk->encoded_statistics() : nullptr;
  if (encoded == nullptr) return result;
  if (encoded->has_null_count && encoded->null_count >= 0) result.null_count = encoded->null_count;

  const parquet::ColumnDescriptor& descriptor = *footer.schema()->Column(column);
  if (!encoded->has_min || !encoded->has_max || !stores_as_is(descriptor, type)) return result;
  iceberg::Value lower = decode_bound(descriptor, type, encoded->min(), -0.0);
  iceberg::Value upper = decode_bound(descriptor, type, encoded->max(), 0.0);
  if (!iceberg::is_null(lower) && !iceberg::is_null(upper)) {
    result.lower = std::move(lower);
    result.upper = std::move(upper);
  }
  return result;
}

ChunkStatistics file_statistics(const parquet::FileMetaData& footer, int column, const iceberg::Type& type) {
  const bool is_real = type.kind == iceberg::TypeKind::kFloat || type.kind == iceberg::TypeKind::kDouble;
  ChunkStatistics total{.null_count = 0};
  bool bounded = true;
  for (int row_group = 0; row_group < footer.num_row_groups(); ++row_group) {
    ChunkStatistics chunk = chunk_statistics(footer, row_group, column, type);
    total.size_bytes += chunk.size_bytes;
    total.value_count += chunk.value_count;
    total.null_count =
        total.null_count && chunk.null_count ? std::optional(*total.null_count + *chunk.null_count) : std::nullopt;
    if (iceberg::is_null(chunk.lower)) {
      // Nulls and NaNs need no bounds. Anything else without them was too long for the footer.
      bounded = bounded && (is_real || chunk.null_count == chunk.value_count);
      continue;
    }
    if (iceberg::is_null(total.lower) || iceberg::compare(chunk.lower, total.lower) < 0) {
      total.lower = std::move(chunk.lower);
    }
    if (iceberg::compare(chunk.upper, total.upper) > 0) total.upper = std::move(chunk.upper);
  }
  if (!bounded) total.lower = total.upper = {};
  return total;
}

iceberg::ColumnStats to_column_stats(const ChunkStatistics& statistics, const iceberg::Field& field, MetricsMode mode) {
  iceberg::ColumnStats stats{.field_id = field.id,
                             .size_bytes = statistics.size_bytes,
                             .value_count = statistics.value_count,
                             .null_count = statistics.null_count};
  if (mode.kind == MetricsMode::Kind::kCounts || iceberg::is_null(statistics.lower)) return stats;
  const iceberg::Type& type = field.type;
  const bool has_any_length = type.kind == iceberg::TypeKind::kString || type.kind == iceberg::TypeKind::kBinary;
  if (mode.kind == MetricsMode::Kind::kTruncate && has_any_length) {
    stats.lower_bound = iceberg::truncate_lower_bound(type, std::get<std::string>(statistics.lower), mode.length);
    stats.upper_bound = iceberg::truncate_upper_bound(type, std::get<std::string>(statistics.upper), mode.length);
  } else {
    stats.lower_bound = iceberg::value_to_bytes(type, statistics.lower);
    stats.upper_bound = iceberg::value_to_bytes(type, statistics.upper);
  }
  return stats;
}

int64_t row_group_offset(const parquet::FileMetaData& footer, int row_group) {
  const auto group = footer.RowGroup(row_group);
  const auto chunk = group->ColumnChunk(0);
  return chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset();
}

}  // namespace tarn::table
