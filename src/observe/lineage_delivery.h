#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "io/http.h"
#include "project/signals.h"

namespace tarn::observe {

/// Appends the events to the file and posts them to the server, once. Gives a warning for each that did not take all.
std::vector<std::string> deliver_lineage(std::span<const std::string> events, const project::LineageSinks& sinks,
                                         io::Http& http, Clock& clock);

}  // namespace tarn::observe
