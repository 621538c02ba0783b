#include "pipeline/run_record.h"

#include "maintain/table_turns.h"
#include "observe/check_log.h"
#include "observe/lineage_log.h"
#include "observe/run_log.h"
#include "pipeline/health_record.h"
#include "pipeline/page_refresh.h"
#include "pipeline/run_lineage.h"

namespace tarn::pipeline {

void record_run(const observe::RunContext& run, std::span<const Step> steps, io::Http& http, observe::RunReport& report,
                const Repair* repair) {
  report.finished_micros = run.lake.clock.now_micros();
  if (run.is_rehearsal) return;
  const std::vector<observe::StepLineage> lineage = collect_lineage(run, steps, report);
  try {
    std::vector<observe::OpsRows> rows;
    rows.push_back(observe::run_rows(report));
    rows.push_back(observe::check_rows(report));
    rows.push_back(observe::lineage_rows(report, lineage));
    HealthRecord health(run, steps, repair, report);
    {
      const auto turn = maintain::TableTurns::take(run, observe::ops_table("runs"));
      observe::append_ops_rows(run, rows, [&](auto& drafts) { health.add_to(drafts); });
    }
    report.warnings.append_range(health.send_signals(http));
    report.warnings.append_range(refresh_pages(run, steps, report, health.before(), health.after()));
  } catch (const std::exception&) {
    run.observer.step_finished(report.steps.emplace_back(observe::StepReport{
        .table = observe::ops_table("runs").full(), .status = observe::StepStatus::kFailed, .error = current_error()}));
  }
  emit_lineage(run, lineage, http, report);
}

}  // namespace tarn::pipeline
