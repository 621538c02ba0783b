#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::pipeline {

struct RetentionResult {
  int64_t dropped_events = 0;
  int64_t dropped_files = 0;
  /// How many rows the checkpoint has afterwards. Unknown, and 0, in a dry run or if nothing was dropped.
  int64_t checkpoint_rows = 0;
  std::vector<std::string> notes;  // why old events stay
};

/// Drops from `bronze.T` the events that are older than `retention.bronze` and merged, in one commit with the
/// checkpoint that a rebuild then starts from. Their files go when the snapshots before it expire. Without that setting
/// it does no I/O, and with nothing to drop it reads no data file.
RetentionResult retain_bronze(const observe::RunContext& run, const project::TableConfig& config, bool is_dry_run);

}  // namespace tarn::pipeline
