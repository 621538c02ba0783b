#pragma once

#include <memory>
#include <vector>

#include "access/audit_trail.h"
#include "pipeline/lane.h"

namespace tarn::pipeline {

/// Those that the project has work for: one for each source, and one each for files, models and upkeep.
std::vector<std::unique_ptr<Lane>> make_lanes(const Lane::Parts& parts);

/// Those that keep policy copies, and write the audit.
std::vector<std::unique_ptr<Lane>> make_access_lanes(const Lane::Parts& parts, access::AuditTrail& trail);

}  // namespace tarn::pipeline
