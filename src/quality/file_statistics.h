#pragma once

#include <optional>
#include <vector>

#include "iceberg/scan_plan.h"
#include "table/deleted_rows.h"

namespace tarn::quality {

enum class Extreme { kLeast, kGreatest };

/// What manifests and delete files tell exactly of some of a table's files. No data file is opened.
class FileStatistics {
 public:
  /// The first two arguments must outlive it.
  FileStatistics(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanRequest& request);

  /// Whether there are equality deletes, which only a scan can apply. Nothing else may then be asked.
  bool needs_scan() const;

  int64_t rows();
  std::optional<int64_t> nulls(const iceberg::Field& column);
  /// Of a column of whole or decimal numbers.
  std::optional<double> extreme_number(const iceberg::Field& column, Extreme extreme);
  /// The greatest value of a date or timestamp column, in seconds since 1970.
  std::optional<double> latest(const iceberg::Field& column);

 private:
  std::optional<iceberg::Value> extreme_value(const iceberg::Field& column, Extreme extreme);
  int64_t live_rows(size_t file);

  std::vector<iceberg::ScanFile> files_;
  table::DeletedRows deleted_;
  std::vector<std::optional<int64_t>> live_rows_;  // of each file, once asked for
};

}  // namespace tarn::quality
