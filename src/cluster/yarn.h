#pragma once

#include <stop_token>

#include "base/clock.h"
#include "io/http.h"
#include "project/engine.h"

namespace tarn::cluster {

/// Why nothing can be launched now, by each ResourceManager. Empty if one has room, or the settings name none.
std::vector<std::string> lacks_of_room(const project::YarnSettings& yarn, io::Http& http);

/// Polls the ResourceManagers, if the settings name any, until one has enough memory and cores free. Throws kBusy, with
/// what it last saw, after the capacity timeout.
void wait_for_room_on_yarn(const project::SparkSettings& settings, io::Http& http, Clock& clock,
                           const std::stop_token& stop);

}  // namespace tarn::cluster
