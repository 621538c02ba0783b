#pragma once

#include <arrow/type_fwd.h>

#include <mutex>
#include <vector>

#include "maintain/group_reader.h"
#include "maintain/spill.h"
#include "table/sorter.h"

namespace tarn::maintain {

/// Sorts more rows than memory holds, in two stages of tasks. The first sorts runs and stores them as small blocks. The
/// blocks' first keys then cut all rows into ranges that fit in memory, and the second gathers and sorts each range.
class ExternalSort {
 public:
  /// No two rows may be equal under `order`. A task holds about three times `run_bytes`.
  ExternalSort(const iceberg::Schema& schema, const iceberg::SortOrder& order, int64_t run_bytes);

  /// One task's way in.
  class Writer {
   public:
    explicit Writer(ExternalSort& sort) : sort_(sort) {}
    void add(const table::Batch& batch);
    /// Must end the task.
    void flush();

   private:
    ExternalSort& sort_;
    arrow::RecordBatchVector waiting_;
    int64_t waiting_bytes_ = 0;
  };

  /// Once all rows are added. Gives the number of ranges, which is a multiple of `shares` if there are rows enough.
  size_t cut_ranges(int64_t shares);

  /// One range's rows, in order. From any thread.
  void read_range(size_t range, const BatchVisitor& visit) const;

 private:
  using Key = std::vector<iceberg::Value>;

  struct Block {
    Key first_key;
    Spill::Piece piece;
  };

  void visit_sorted(arrow::RecordBatchVector batches, int64_t step_bytes, const BatchVisitor& visit) const;
  table::Batch load(const Block& block) const;
  int64_t rows_before(const arrow::RecordBatch& sorted, const Key& key) const;

  std::shared_ptr<arrow::Schema> form_;
  table::Sorter sorter_;
  int64_t run_bytes_;
  Spill spill_;
  std::mutex mutex_;
  std::vector<std::vector<Block>> runs_;
  std::vector<Key> range_starts_;
};

}  // namespace tarn::maintain
