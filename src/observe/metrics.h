#pragma once

#include <string>

#include "observe/health.h"
#include "project/project.h"
#include "table/lake.h"

namespace tarn::observe {

/// All of the project's metrics, in Prometheus's text format. It does no I/O.
std::string render_metrics(const project::Project& project, const Health& health, int64_t now_micros);

/// Replaces the project's metrics file, if it has one, in one step.
void write_metrics_file(const project::Project& project, const table::Lake& lake);

}  // namespace tarn::observe
