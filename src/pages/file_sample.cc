#include "pages/file_sample.h"

#include <arrow/array/array_base.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "govern/pii_detector.h"
#include "govern/token.h"
#include "table/cells.h"
#include "table/table_reader.h"

namespace tarn::pages {
namespace {

constexpr size_t kLongestValueBytes = 60;

/// Rows are decoded up to the last that is taken, so a sample comes from the starts of row groups.
struct Reach {
  size_t row_groups = 0;
  int64_t rows_of_each = 0;
};

constexpr Reach kReach = {1, 4 * kSampleRows};
/// A column with few values is cheap to decode, and its file may be sorted by it.
constexpr Reach kFewValuesReach = {4, 131'072};

class ColumnTally {
 public:
  ColumnTally(const iceberg::Field& field, bool is_withheld) : type_(field.type), is_withheld_(is_withheld) {
    if (!is_withheld && type_.kind == iceberg::TypeKind::kString) sample_.counts.emplace();
  }

  void add(const table::Column& column) {
    const table::Cells cells(column);
    const bool is_bounded = has_bounds(type_);
    for (int64_t row = 0; row < column->length(); ++row) {
      if (cells.is_null(row)) {
        ++sample_.nulls;
      } else if (!is_withheld_) {
        add_hash(static_cast<uint32_t>(std::hash<std::string_view>()(cells.bytes(row))));
        if (sample_.counts) count(cells.bytes(row));
        if (is_bounded) widen(table::value_at(*column, row));
      }
    }
  }

  ColumnSample finish() {
    trim_sketch(sample_.sketch);
    if (!iceberg::is_null(least_)) {
      sample_.least = iceberg::value_to_bytes(type_, least_);
      sample_.greatest = iceberg::value_to_bytes(type_, greatest_);
    }
    return std::move(sample_);
  }

 private:
  void add_hash(uint32_t hash) {
    std::vector<uint32_t>& sketch = sample_.sketch;
    if (hash > ceiling_) return;
    sketch.push_back(hash);
    if (sketch.size() < 2 * kSketchSize) return;
    trim_sketch(sketch);
    if (sketch.size() == kSketchSize) ceiling_ = sketch.back();
  }

  void count(std::string_view text) {
    const bool is_fit =
        text.size() <= kLongestValueBytes && (++(*sample_.counts)[std::string(text)] > 1 || may_show(text));
    if (!is_fit || sample_.counts->size() > kMostValues) sample_.counts.reset();
  }

  static bool may_show(std::string_view text) {
    return !text.starts_with(govern::kTokenPrefix) && is_utf8(text) && govern::detect_pii(text).none();
  }

  void widen(const iceberg::Value& value) {
    if (iceberg::is_nan(value)) return;
    if (iceberg::is_null(least_) || iceberg::compare(value, least_) < 0) least_ = value;
    if (iceberg::compare(value, greatest_) > 0) greatest_ = value;
  }

  iceberg::Type type_;
  bool is_withheld_;
  ColumnSample sample_;
  uint32_t ceiling_ = UINT32_MAX;
  iceberg::Value least_;
  iceberg::Value greatest_;
};

/// `read` streams rows as `schema`.
FileSample tally_rows(const iceberg::Schema& schema, const SampledColumns& columns, const auto& read) {
  FileSample sample;
  std::vector<ColumnTally> tallies;
  tallies.reserve(schema.fields.size());
  for (const iceberg::Field& field : schema.fields) tallies.emplace_back(field, columns.withheld.contains(field.id));
  read([&](const table::Batch& batch) {
    sample.rows += batch->num_rows();
    for (int index = 0; index < batch->num_columns(); ++index) tallies[index].add(batch->column(index));
  });
  for (auto&& [field, tally] : std::views::zip(schema.fields, tallies)) sample.columns[field.id] = tally.finish();
  return sample;
}

/// One from each of so many equal stretches, at no fixed place in it, so that no cycle in the data is mistaken.
std::vector<uint32_t> spread_rows(int64_t count, int64_t among) {
  constexpr int64_t kScatter = 2'654'435'761;
  std::vector<uint32_t> rows;
  for (int64_t index = 0; index < count; ++index) {
    const int64_t first = index * among / count;
    rows.push_back(first + (index * kScatter >> 16) % ((index + 1) * among / count - first));
  }
  return rows;
}

struct LiveGroup {
  size_t index = 0;
  int64_t first_row = 0;
  iceberg::RowSet rows;  // never empty
};

std::vector<LiveGroup> live_groups(const table::FileReader& reader, const iceberg::RowSet& deleted) {
  std::vector<LiveGroup> groups;
  for (const auto& [index, group] : std::views::enumerate(reader.row_groups())) {
    iceberg::RowSet rows;
    rows.addRange(group.first_row, group.first_row + group.rows);
    rows -= deleted;
    if (!rows.isEmpty()) groups.push_back({static_cast<size_t>(index), group.first_row, std::move(rows)});
  }
  return groups;
}

/// From the starts of some row groups, which are spread over the file.
FileSample sample_within(table::FileReader& reader, std::span<const LiveGroup> groups, const iceberg::Schema& schema,
                         const SampledColumns& columns, Reach reach) {
  const size_t count = std::min(reach.row_groups, groups.size());
  std::map<size_t, int64_t> reached;  // rows, by place in `groups`
  int64_t total = 0;
  for (size_t index = 0; index < count; ++index) {
    const size_t group = index * (groups.size() - 1) / std::max<size_t>(count - 1, 1);
    total += reached[group] = std::min(static_cast<int64_t>(groups[group].rows.cardinality()), reach.rows_of_each);
  }
  return tally_rows(schema, columns, [&](const auto& add) {
    const auto share_of = [&](int64_t rows) { return rows * kSampleRows / std::max(total, kSampleRows); };
    int64_t before = 0;
    for (const auto& [group, among] : reached) {
      const int64_t taken = share_of(before + among) - share_of(before);
      before += among;
      std::vector<uint32_t> rows = spread_rows(taken, among);
      for (uint32_t& row : rows) {
        uint64_t in_file = 0;
        groups[group].rows.select(row, &in_file);
        row = in_file - groups[group].first_row;
      }
      reader.read_rows(groups[group].index, schema, rows,
                       [&](const table::Batch& batch, std::span<const uint32_t>) { add(batch); });
    }
  });
}

}  // namespace

bool has_bounds(const iceberg::Type& type) {
  return type.kind >= iceberg::TypeKind::kInt && type.kind <= iceberg::TypeKind::kTimestampTzNs;
}

void trim_sketch(std::vector<uint32_t>& hashes) {
  std::ranges::sort(hashes);
  hashes.resize(std::min<size_t>(std::ranges::unique(hashes).begin() - hashes.begin(), kSketchSize));
}

FileSample sample_file(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanFile& file,
                       table::DeletedRows& deleted, const SampledColumns& columns) {
  table::FileReader reader(storage, metadata, file.data.file);
  iceberg::Schema schema = columns.schema;
  if (is_read_whole(file.data.file)) {
    return tally_rows(schema, columns,
                      [&](const auto& add) { table::read_live_rows(reader, deleted.of(file), schema, add); });
  }
  std::erase_if(schema.fields, [&](const iceberg::Field& field) { return columns.withheld.contains(field.id); });
  if (schema.fields.empty()) return {};
  const iceberg::RowSet gone = deleted.of(file);
  const std::vector<LiveGroup> groups = live_groups(reader, gone);
  FileSample sample = sample_within(reader, groups, schema, columns, kReach);
  sample.deleted_rows = static_cast<int64_t>(gone.cardinality());
  std::erase_if(schema.fields, [&](const iceberg::Field& field) { return !sample.columns.at(field.id).counts; });
  if (schema.fields.empty() || file.data.file.record_count <= kReach.rows_of_each) return sample;
  FileSample wider = sample_within(reader, groups, schema, columns, kFewValuesReach);
  if (wider.rows != sample.rows) return sample;  // its first row group is tiny
  for (auto& [id, column] : wider.columns) sample.columns[id] = std::move(column);
  return sample;
}

}  // namespace tarn::pages
