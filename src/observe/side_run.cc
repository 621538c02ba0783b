#include "observe/side_run.h"

#include <format>

#include "base/calendar.h"

namespace tarn::observe {

std::string make_run_id(int64_t now_micros, IdSource& ids) {
  std::string time = format_timestamp(now_micros - now_micros % kMicrosPerSecond);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  return std::format("{}Z-{:08x}", time, static_cast<uint32_t>(ids.random_bits()));
}

SideRun::SideRun(const project::Project& project, const table::Lake& lake)
    : executor_(usable_cores()),
      context_{.project = project,
               .lake = lake,
               .executor = executor_,
               .observer = observer_,
               .started_micros = lake.clock.now_micros()} {
  context_.run_id = make_run_id(context_.started_micros, lake.ids);
}

}  // namespace tarn::observe
