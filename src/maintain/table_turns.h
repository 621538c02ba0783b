#pragma once

#include <map>
#include <mutex>
#include <string>

#include "observe/run_context.h"

namespace tarn::maintain {

/// Lets the threads of one process commit to a table in turn, so that frequent batches cannot starve a compaction. A
/// source table's layers share one turn, and so do the tables of `ops`. Nothing relies on it for being correct.
class TableTurns {
 public:
  using Turn = std::unique_lock<std::timed_mutex>;

  /// If the run has turns. After a few seconds it goes ahead without.
  static Turn take(const observe::RunContext& run, const catalog::TableName& table);

 private:
  std::mutex mutex_;
  std::map<std::string, std::timed_mutex> turns_;
};

}  // namespace tarn::maintain
