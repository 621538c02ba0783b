#pragma once

#include <vector>

#include "maintain/group_reader.h"

namespace tarn::maintain {

/// Places rows on a Z-order curve. It interleaves the bits of each value's rank in a sample, not of the value, so that
/// every column counts alike whatever its type, range and skew.
class ZCurve {
 public:
  /// Reads the columns once. Batches will have `schema`, and maybe more columns after it.
  ZCurve(const GroupReader& reader, int64_t live_rows, const iceberg::Schema& schema,
         const std::vector<iceberg::FieldId>& columns, Executor& executor);

  /// The column that places() gives. Its id is in no table.
  static iceberg::Field field();

  table::Column places(const arrow::RecordBatch& batch) const;

 private:
  struct Axis {
    std::vector<int> path;
    std::vector<iceberg::Value> sample;  // sorted
  };

  std::vector<Axis> axes_;
};

}  // namespace tarn::maintain
