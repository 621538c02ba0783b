#pragma once

#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "iceberg/table_metadata.h"

// What a table's properties say about its new files. A value that makes no sense is kProject, naming the property.
namespace tarn::table {

/// The properties that stand for `bloom_filters` (followed by a column's name, and `true`), `z_order_by` (a JSON array
/// of column names) and `recompress_after`.
constexpr std::string_view kBloomFilterPrefix = "write.parquet.bloom-filter-enabled.column.";
constexpr std::string_view kZOrderProperty = "tarn.z-order";
constexpr std::string_view kRecompressAfterProperty = "tarn.recompress-after-ms";

constexpr int64_t kDefaultTargetFileBytes = int64_t{256} << 20;

struct WriteSettings {
  std::string data_folder;
  arrow::Compression::type codec = arrow::Compression::ZSTD;
  int compression_level = 1;
  int64_t row_group_size_bytes = 0;
  int64_t target_file_size_bytes = 0;
};

WriteSettings write_settings_of(const iceberg::TableMetadata& metadata);

/// `column` has dots, as table properties spell a nested field.
bool wants_bloom_filter(const iceberg::Properties& properties, std::string_view column);

/// How much of a column's statistics goes into manifests.
struct MetricsMode {
  enum class Kind { kNone, kCounts, kTruncate, kFull };

  Kind kind = Kind::kFull;
  size_t length = 0;  // for kTruncate
};

MetricsMode metrics_mode_of(const iceberg::Properties& properties, const std::string& column);

}  // namespace tarn::table
