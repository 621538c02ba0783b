#pragma once

#include <span>
#include <vector>

#include "io/http.h"
#include "observe/run_context.h"
#include "quality/coverage.h"

namespace tarn::pipeline {

struct CheckTarget {
  catalog::Table table;  // with metadata only if it is in no catalog
  std::vector<project::Check> checks;
};

/// Checks tables as readers have them, a step for each, and records that in `ops`.
observe::RunReport run_checks(const project::Project& project, const table::Lake& lake,
                              std::span<const CheckTarget> targets, Executor& executor, observe::RunObserver& observer,
                              io::Http& http);

/// Runs no check, and records nothing.
std::vector<quality::Coverage> find_coverage(const project::Project& project, const table::Lake& lake,
                                             std::span<const CheckTarget> targets, Executor& executor,
                                             observe::RunObserver& observer);

}  // namespace tarn::pipeline
