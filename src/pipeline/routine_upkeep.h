#pragma once

#include <map>
#include <span>

#include "pipeline/selection.h"

namespace tarn::pipeline {

/// Ends a recorded run: compacts and expires those of its steps' tables and of `ops` that it committed to, if their
/// metadata shows that it is time. It does not throw; a failure becomes a warning of the report.
void keep_up(const observe::RunContext& run, std::span<const Step> steps, observe::RunReport& report);

/// The same upkeep beside continuous work, for whatever any run has committed since the last time.
class ScheduledUpkeep {
 public:
  /// What fails for one table becomes a warning of the report.
  void keep_up(const observe::RunContext& run, observe::RunReport& report);

 private:
  /// A table after its last compaction.
  struct Mark {
    int64_t sequence_number = 0;
    int64_t time_micros = 0;
  };

  std::map<catalog::TableName, Mark> marks_;
};

}  // namespace tarn::pipeline
