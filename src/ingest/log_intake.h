#pragma once

#include <optional>

#include "ingest/change_spool.h"
#include "ingest/log_progress.h"
#include "source/postgres_snapshot.h"

namespace tarn::ingest {

/// What one commit adds to a database table's bronze.
struct LogBatch {
  std::optional<LogMark> from;  // what bronze must have
  LogMark to;
  const source::TableCopy* copy = nullptr;  // its rows take the place of all before `copied_at`
  source::Commit copied_at;
  const ChangeSpool* changes = nullptr;
};

/// Throws kIo if bronze's mark is not `batch.from`.
observe::StepReport ingest_log_batch(const observe::RunContext& run, const project::TableConfig& config,
                                     const LogBatch& batch);

}  // namespace tarn::ingest
