#pragma once

#include <string>
#include <vector>

#include "maintain/compaction.h"
#include "maintain/dead_rows.h"
#include "maintain/file_group.h"
#include "maintain/file_shape.h"

namespace tarn::maintain {

struct CompactionPlan {
  std::vector<std::vector<FileGroup>> parts;  // each is one commit
  int64_t unreadable_files = 0;               // not Parquet, or encrypted
};

/// Picks the files of `main` that are worth rewriting.
CompactionPlan plan_compaction(const observe::RunContext& run, const FileShape& shape, const CompactionRequest& request,
                               DeadRows& dead_rows);

}  // namespace tarn::maintain
