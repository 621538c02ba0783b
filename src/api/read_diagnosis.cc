#include "api/diagnosis.h"
#include "api/reads.h"
#include "diagnosis/gather.h"
#include "diagnosis/rules.h"
#include "observe/ops_rows.h"

namespace tarn::api {
namespace {

using diagnosis::Clearance;

Clearance clearance_for(Sight& sight, const std::string& name) {
  if (name.starts_with(observe::budget_subject("")))
    return sight.reads_ops("usage") ? Clearance::kWhole : Clearance::kNone;
  if (const Seen* seen = sight.find(name)) return seen->is_whole() ? Clearance::kWhole : Clearance::kState;
  // It exists from the first check on.
  return name == "ops.checks" && sight.reads_ops("checks") ? Clearance::kWhole : Clearance::kNone;
}

/// What is not for the caller is not among the facts. This is for names in other tables' checks, errors and commands.
void leave_out_denied_names(Sight& sight, diagnosis::Finding& finding) {
  for (std::string* text : {&finding.summary, &finding.remedy, &finding.otherwise}) *text = sight.told(*text);
  for (diagnosis::Evidence& line : finding.evidence) line.text = sight.told(line.text);
  if (sight.told(finding.command) == finding.command) return;
  finding.command = "tarn run";
  finding.action = diagnosis::Action::kEdit;
}

std::string subject_asked(Sight& sight) {
  std::string name = sight.call.parameter("table");
  const bool is_budget = name.starts_with(observe::budget_subject("")) && sight.reads_ops("usage") &&
                         sight.health().watched().contains(name);
  return name.empty() || is_budget ? name : sight.asked().name();
}

}  // namespace

std::vector<diagnosis::Finding> diagnose(Sight& sight) {
  sight.require_ops("runs");
  const std::string table = subject_asked(sight);
  // Whoever is at the terminal has the files anyway, and may be diagnosing a lake that takes no commit.
  const bool is_audited = sight.caller.via != "cli" || sight.caller.roles != std::vector<std::string>{kLocalRole};
  const diagnosis::Reach reach{
      .clearance = [&](const std::string& name) { return clearance_for(sight, name); },
      .admit =
          [&](const std::string& name) { return is_audited ? sight.admit_whole_read(sight.require(name)) : nullptr; },
      .reads_history = clearance_for(sight, "ops.runs") == Clearance::kWhole,
      .http = &sight.host.http()};
  const diagnosis::Facts facts =
      diagnosis::gather_facts(sight.project, sight.lake(), sight.health().recorded(),
                              table.empty() ? std::vector<std::string>() : std::vector{table}, reach, sight.now_micros);
  std::vector<diagnosis::Finding> findings = diagnosis::find_causes(facts, table);
  for (diagnosis::Finding& finding : findings) leave_out_denied_names(sight, finding);
  return findings;
}

Json diagnosis_json(Sight& sight, const std::vector<diagnosis::Finding>& findings) {
  const pipeline::LakeHealth& health = sight.health();
  Json listed = Json::array();
  for (const diagnosis::Finding& finding : findings) {
    Json evidence = Json::array();
    for (const diagnosis::Evidence& line : finding.evidence) {
      evidence.push_back({{"kind", line.kind}, {"text", line.text}, {"may_quote_cells", line.may_quote}});
    }
    const auto declared = health.watched().find(finding.table);
    const observe::WatchedTable watched =
        declared != health.watched().end() ? declared->second : observe::WatchedTable();
    listed.push_back({{"cause", finding.cause},
                      {"table", or_null(finding.table)},
                      {"summary", finding.summary},
                      {"affects", finding.affects},
                      {"evidence", evidence},
                      {"action", to_string(finding.action)},
                      {"remedy", finding.remedy},
                      {"command", finding.command},
                      {"otherwise", or_null(finding.otherwise)},
                      {"owner", or_null(watched.owner)},
                      {"runbook", or_null(watched.runbook)}});
  }
  const int64_t last_run_at = health.recorded().last_run_at;
  return {{"table", or_null(sight.call.parameter("table"))},
          {"diagnosed_at", time_json(sight.now_micros)},
          {"last_run_at", last_run_at != 0 ? time_json(last_run_at) : Json()},
          {"findings", listed}};
}

Json read_diagnosis(Sight& sight) { return diagnosis_json(sight, diagnose(sight)); }

}  // namespace tarn::api
