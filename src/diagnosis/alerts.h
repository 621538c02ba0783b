#pragma once

#include "observe/health.h"
#include "observe/run_context.h"

namespace tarn::diagnosis {

/// Gives a diagnosis to each alert of an opening in the outbox, from `first` on. With none it does nothing. It does not
/// throw: if it fails, the alerts go as they are, and it gives a warning.
std::vector<std::string> diagnose_alerts(const observe::RunContext& run, observe::Health& health, size_t first,
                                         int64_t now_micros);

}  // namespace tarn::diagnosis
