#pragma once

#include <optional>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::pipeline {

struct Rollback {
  catalog::TableName table;       // silver or gold
  std::optional<std::string> to;  // a snapshot's id, a tag or a time; none undoes the last change of its rows
  std::string reason;
};

/// Throws kUsage if the table cannot go back there.
void check_rollback(const observe::RunContext& run, const Rollback& rollback);

/// A step: takes the table, its schema and its progress back and pauses it, in one commit with its tombstones and its
/// history.
observe::StepReport roll_back(const observe::RunContext& run, const Rollback& rollback);

}  // namespace tarn::pipeline
