#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "iceberg/deletion_vector.h"
#include "maintain/spill.h"

namespace tarn::maintain {

/// Where each of the rows that a task wrote came from, by ordinal. It is what lets a later delete follow its row.
class RowOrigins {
 public:
  /// Of the next rows. Every call names the same `spill`.
  void add(std::span<const int64_t> ordinals, Spill& spill);
  /// Puts away what is still in memory.
  void flush(Spill& spill);

  /// The rows, counted from 0 as they were written, that came from these. After a flush().
  iceberg::RowSet rows_from(const iceberg::RowSet& ordinals, const Spill& spill) const;

 private:
  struct Run {
    int64_t first = 0;
    int64_t count = 0;
  };

  std::vector<Spill::Piece> pieces_;
  std::vector<Run> runs_;
};

}  // namespace tarn::maintain
