#include "maintain/z_order.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>

#include "table/cells.h"

namespace tarn::maintain {
namespace {

constexpr int64_t kCurveSampleRows = 4096;
constexpr size_t kMostRankBits = 12;
constexpr size_t kMostSampleBytes = 256;

bool value_precedes(const iceberg::Value& left, const iceberg::Value& right) {
  return iceberg::compare(left, right) < 0;
}

/// By a hash, since every nth row may follow a pattern of the data.
bool is_sampled(int64_t ordinal, int64_t live_rows) {
  const uint64_t hash = static_cast<uint64_t>(ordinal) * 0x9e3779b97f4a7c15;
  return hash <= UINT64_MAX / static_cast<uint64_t>(live_rows / kCurveSampleRows + 1);
}

/// The top-level columns that hold these fields.
iceberg::Schema columns_holding(const iceberg::Schema& schema, const std::vector<iceberg::FieldId>& fields) {
  iceberg::Schema projection;
  for (const iceberg::FieldId id : fields) {
    if (projection.find(id) == nullptr) projection.fields.push_back(schema.fields[table::path_to_key(schema, id)[0]]);
  }
  return projection;
}

}  // namespace

ZCurve::ZCurve(const GroupReader& reader, int64_t live_rows, const iceberg::Schema& schema,
               const std::vector<iceberg::FieldId>& columns, Executor& executor) {
  for (const iceberg::FieldId id : columns) axes_.push_back({.path = table::path_to_key(schema, id)});
  const iceberg::Schema projection = columns_holding(schema, columns);
  std::mutex mutex;
  const auto take_sample = [&](const table::Batch& batch) {
    const table::Cells ordinals(batch->columns().back());
    for (size_t axis = 0; axis < axes_.size(); ++axis) {
      const table::Column cells = table::column_at(*batch, table::path_to_key(projection, columns[axis]));
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        if (!is_sampled(ordinals.as<int64_t>(row), live_rows)) continue;
        iceberg::Value value = table::value_at(*cells, row);
        if (const auto* text = std::get_if<std::string>(&value)) value = text->substr(0, kMostSampleBytes);
        const std::scoped_lock lock(mutex);
        axes_[axis].sample.push_back(std::move(value));
      }
    }
  };
  const auto shares = reader.share(executor.parallelism());
  executor.run(shares.size(), [&](size_t task) { reader.read(shares[task], projection, take_sample); });
  for (Axis& axis : axes_) std::ranges::sort(axis.sample, value_precedes);
}

iceberg::Field ZCurve::field() {
  return {.id = iceberg::FieldId{-2}, .name = "_place", .type = {.kind = iceberg::TypeKind::kLong}};
}

table::Column ZCurve::places(const arrow::RecordBatch& batch) const {
  const size_t bits = std::min(63 / axes_.size(), kMostRankBits);
  std::vector<int64_t> places(batch.num_rows());
  for (size_t axis = 0; axis < axes_.size(); ++axis) {
    const std::vector<iceberg::Value>& sample = axes_[axis].sample;
    const table::Column cells = table::column_at(batch, axes_[axis].path);
    for (int64_t row = 0; row < batch.num_rows(); ++row) {
      const int64_t below =
          std::ranges::lower_bound(sample, table::value_at(*cells, row), value_precedes) - sample.begin();
      const int64_t rank = (below << bits) / (std::ssize(sample) + 1);
      for (size_t bit = 0; bit < bits; ++bit) {
        places[row] |= (rank >> bit & 1) << (bit * axes_.size() + axes_.size() - 1 - axis);
      }
    }
  }
  return std::make_shared<arrow::Int64Array>(batch.num_rows(), arrow::Buffer::FromVector(std::move(places)));
}

}  // namespace tarn::maintain
