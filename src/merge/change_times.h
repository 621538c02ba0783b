#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/data_file.h"
#include "iceberg/table_metadata.h"
#include "table/cells.h"

namespace tarn::merge {

/// The second at which a run began, from the start of its id.
std::optional<int64_t> run_start_of(std::string_view run_id);

/// When the first and the last of some runs began.
struct RunStarts {
  int64_t first = 0;
  int64_t last = 0;
};

/// Of the rows of a file of `table`, if its statistics or its ingest hour tell.
std::optional<RunStarts> run_starts_in(const iceberg::DataFile& file, const iceberg::TableMetadata& table);

/// When each change in a batch of bronze happened: its `_event_time` or, without one, the start of the run that took
/// it.
class ChangeTimes {
 public:
  /// The columns that the batch must have. The first is enough if it has no nulls.
  static std::vector<iceberg::Field> columns();

  explicit ChangeTimes(table::Batch batch);

  int64_t micros(int64_t row) { return event_times_.is_null(row) ? run_start(row) : event_times_.as<int64_t>(row); }
  int64_t run_start(int64_t row);

 private:
  table::Batch batch_;
  table::Cells event_times_;
  std::optional<table::Cells> run_ids_;
  std::string_view last_run_id_;
  int64_t last_start_ = 0;
};

}  // namespace tarn::merge
