#include "pipeline/health_record.h"

#include <algorithm>
#include <format>

#include "diagnosis/alerts.h"
#include "observe/alert_delivery.h"
#include "observe/health_store.h"
#include "observe/incidents.h"
#include "observe/metrics.h"

namespace tarn::pipeline {

HealthRecord::HealthRecord(const observe::RunContext& run, std::span<const Step> steps, const Repair* repair,
                           const observe::RunReport& report)
    : run_(run), watched_(observe::watched_tables(run.project)), update_(run, steps, repair, report, watched_) {}

void HealthRecord::add_to(std::vector<table::TableDraft>& drafts) {
  table::TableDraft& runs = *std::ranges::find(drafts, observe::ops_table("runs"), &table::TableDraft::name);
  health_ = earlier_health_ = observe::read_health(runs);
  const int64_t now = run_.lake.clock.now_micros();
  warnings_ = update_.apply(health_, now);
  const size_t queued = health_.outbox.size();
  const observe::OpsRows incidents = observe::update_incidents(health_, run_.project, watched_, run_.run_id, now);
  warnings_.append_range(diagnosis::diagnose_alerts(run_, health_, queued, now));
  warnings_.append_range(observe::claim_alerts(health_, run_, now));
  observe::store_health(runs, health_);
  if (!incidents.rows.empty()) drafts.push_back(observe::draft_with_rows(run_, incidents));
}

std::vector<std::string> HealthRecord::send_signals(io::Http& http) {
  const auto attempt = [&](std::string_view failure, const auto& send) {
    try {
      send();
    } catch (const std::exception&) {
      warnings_.push_back(std::format("{}: {}", failure, current_error().what()));
    }
  };
  attempt("the delivery of alerts is not recorded, so a later run may repeat them",
          [&] { warnings_.append_range(observe::deliver_alerts(health_, run_, http)); });
  attempt("the metrics are not written", [&] { observe::write_metrics_file(run_.project, run_.lake); });
  return warnings_;
}

}  // namespace tarn::pipeline
