#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "base/executor.h"
#include "merge/file_set.h"

namespace tarn::merge {

struct Truncate {
  std::string position;
  int64_t time = 0;
};

/// What a replay must know of some files of bronze before it reads their rows.
struct ChangeSurvey {
  std::vector<Truncate> truncates;          // by position; of repeated ones, the first to arrive
  std::set<std::string> unchanged_columns;  // those that some change leaves out, by their names in bronze
  std::string last_snapshot;                // see Watermark
};

/// Reads only `_op` and `_unchanged`, except around a truncate or a snapshot row.
ChangeSurvey survey_changes(Executor& executor, const FileSet& changes);

}  // namespace tarn::merge
