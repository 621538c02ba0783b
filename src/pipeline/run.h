#pragma once

#include "io/http.h"
#include "observe/run_context.h"
#include "pipeline/selection.h"

namespace tarn::pipeline {

/// Runs the steps in scope and records them in `ops`. If a step fails or its gate holds it, the models that read its
/// table are skipped, and the rest go on. Throws, before any step, if the models or the scope are wrong.
observe::RunReport run_pipeline(const project::Project& project, const table::Lake& real_lake, const RunScope& scope,
                                Executor& executor, observe::RunObserver& observer, io::Http& http);

/// A thread for each core, as far as `memory_limit` allows.
int thread_count(const project::Project& project);

}  // namespace tarn::pipeline
