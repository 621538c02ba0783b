#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "table/deleted_rows.h"

// What a bounded number of one data file's rows say of its columns.
namespace tarn::pages {

/// A file with no more rows is read whole, and any other gives this many.
constexpr int64_t kSampleRows = 2048;
/// How many of a column's least hashes are kept, to tell its distinct values by.
constexpr size_t kSketchSize = 128;
/// A column with more different values has none kept.
constexpr size_t kMostValues = 24;

struct ColumnSample {
  int64_t nulls = 0;
  // Of numbers, dates and times, as iceberg::value_to_bytes() has them. Empty if there is none.
  std::string least;
  std::string greatest;
  std::vector<uint32_t> sketch;  // rising
  /// Of text. Nothing if it has too many values, a long one, or one with personal data in it.
  std::optional<std::map<std::string, int64_t>> counts;
};

struct FileSample {
  int64_t rows = 0;
  int64_t deleted_rows = 0;  // of a file that is not read whole
  std::map<iceberg::FieldId, ColumnSample> columns;
};

/// The columns of one table that are sampled.
struct SampledColumns {
  iceberg::Schema schema;
  std::set<iceberg::FieldId> withheld;  // of these, only nulls are counted
};

inline bool is_read_whole(const iceberg::DataFile& file) { return file.record_count <= kSampleRows; }
bool has_bounds(const iceberg::Type& type);
/// Leaves the least kSketchSize different ones.
void trim_sketch(std::vector<uint32_t>& hashes);

/// Of its live rows.
FileSample sample_file(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanFile& file,
                       table::DeletedRows& deleted, const SampledColumns& columns);

}  // namespace tarn::pages
