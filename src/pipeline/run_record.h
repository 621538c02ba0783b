#pragma once

#include <span>

#include "io/http.h"
#include "pipeline/selection.h"

namespace tarn::pipeline {

/// "20240501T103000Z-1a2b3c4d", which sorts by time.
std::string make_run_id(int64_t now_micros, IdSource& ids);

/// Ends a run: adds its rows to the tables of `ops` in one commit, and sends its signals. It does not throw. A commit
/// that fails becomes a failed step of the report, and a signal that is not delivered a warning.
void record_run(const observe::RunContext& run, std::span<const Step> steps, io::Http& http, observe::RunReport& report,
                const Repair* repair = nullptr);

}  // namespace tarn::pipeline
