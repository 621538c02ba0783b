#pragma once

#include <string>

#include "observe/health.h"
#include "project/signals.h"

namespace tarn::observe {

/// The JSON that tells this receiver of an incident's opening or, if it has ended, of its end.
std::string alert_body(const project::AlertReceiver& receiver, const std::string& project_name,
                       const Incident& incident);

}  // namespace tarn::observe
