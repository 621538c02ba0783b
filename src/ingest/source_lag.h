#pragma once

#include <algorithm>
#include <cstdint>

#include "observe/step_report.h"

namespace tarn::ingest {

/// Counts input that reached its source at `arrived_micros`, and is in bronze now. A time of 0 or less is unknown. The
/// source's clock may be ahead of this one.
inline void note_lag(observe::StepReport& report, int64_t arrived_micros, int64_t now_micros) {
  if (arrived_micros > 0) report.lag_micros = std::max(report.lag_micros.value_or(0), now_micros - arrived_micros);
}

}  // namespace tarn::ingest
