#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::maintain {

struct FileProblem {
  catalog::TableName table;
  std::string file;
  std::string problem;
  std::string remedy;
};

struct FsckResult {
  int64_t snapshots = 0;
  int64_t files = 0;
  int64_t unread_files = 0;  // in a format that tarn does not read, so that only their size was checked
  std::vector<FileProblem> problems;
};

/// Checks the files of every snapshot of these tables and views against their metadata, and changes nothing. It goes on
/// after a problem, and passes over files that upkeep removes meanwhile. `is_deep` decodes every Parquet page too.
FsckResult check_files(const observe::RunContext& run, std::span<const catalog::Pointer> tables, bool is_deep);

}  // namespace tarn::maintain
