#include "pipeline/run_record.h"

#include <format>

#include "base/calendar.h"
#include "observe/check_log.h"
#include "observe/run_log.h"

namespace tarn::pipeline {

std::string make_run_id(int64_t now_micros, IdSource& ids) {
  std::string time = format_timestamp(now_micros - now_micros % kMicrosPerSecond);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  return std::format("{}Z-{:08x}", time, static_cast<uint32_t>(ids.random_bits()));
}

void record_run(const observe::RunContext& run, [[maybe_unused]] std::span<const Step> steps,
                [[maybe_unused]] io::Http& http, observe::RunReport& report) {
  report.finished_micros = run.lake.clock.now_micros();
  if (run.is_rehearsal) return;
  try {
    std::vector<observe::OpsRows> rows;
    rows.push_back(observe::run_rows(report));
    rows.push_back(observe::check_rows(report));
    observe::append_ops_rows(run, rows);
  } catch (const std::exception&) {
    run.observer.step_finished(report.steps.emplace_back(observe::StepReport{
        .table = observe::ops_table("runs").full(), .status = observe::StepStatus::kFailed, .error = current_error()}));
  }
}

}  // namespace tarn::pipeline
