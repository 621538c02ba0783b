#include "observe/incidents.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <utility>

#include "base/calendar.h"
#include "base/measures.h"
#include "base/text.h"
#include "observe/slo.h"

namespace tarn::observe {

std::vector<Cause> causes_of(const TableHealth& table, const WatchedTable& watched, int64_t now_micros) {
  std::vector<Cause> causes = table.step_causes;
  for (const auto& [name, check] : table.checks) causes.append_range(check.causes);
  for (const Objective& objective : objectives_of(table, watched.slo, now_micros)) {
    if (!objective.is_breached) continue;
    causes.push_back({.kind = std::string(objective.kind),
                      .name = std::format("{}: {}", objective.kind, format_measure(objective.kind, objective.promised)),
                      .value = objective.measured});
  }
  if (watched.daily_scan_bytes && table.scan_day == now_micros / kMicrosPerDay &&
      table.scanned_bytes > *watched.daily_scan_bytes) {
    causes.push_back({.kind = std::string(Cause::kBudget),
                      .name = format_byte_size(*watched.daily_scan_bytes),
                      .value = table.scanned_bytes});
  }
  return causes;
}

namespace {

std::vector<std::string> commands_for(const Incident& incident, const TableHealth& table) {
  std::vector<std::string> commands = table.next_commands;
  if (table.is_paused) commands.push_back(std::format("tarn resume {}", incident.table));
  if (std::ranges::contains(incident.causes, Cause::kCheck, &Cause::kind)) {
    commands.push_back(std::format("tarn check {}", incident.table));
  }
  const std::string silver = std::format("{}.", project::kSilver);
  if (commands.empty() && table.step_causes.empty() && incident.table.starts_with(silver) &&
      std::ranges::contains(incident.causes, Cause::kCompleteness, &Cause::kind)) {
    commands.push_back(std::format("tarn quarantine list {}", incident.table.substr(silver.size())));
  }
  if (std::ranges::contains(incident.causes, Cause::kBudget, &Cause::kind)) {
    commands.push_back("tarn access --role " + incident.table.substr(budget_subject("").size()));
  }
  if (commands.empty()) commands.emplace_back("tarn status");
  return commands;
}

class IncidentUpdate {
 public:
  IncidentUpdate(Health& health, const project::Project& project, const std::string& run_id, int64_t now_micros)
      : health_(health), project_(project), run_id_(run_id), now_(now_micros) {}

  OpsRows run(const WatchedTables& watched) && {
    std::map<std::string, Incident> earlier = std::exchange(health_.open_incidents, {});
    for (const auto& [name, declared] : watched) {
      std::vector<Cause> causes =
          causes_of(health_.tables.try_emplace(name, TableHealth{.watched_since = now_}).first->second, declared, now_);
      if (causes.empty()) continue;
      auto known = earlier.extract(name);
      Incident incident = known ? std::move(known.mapped())
                                : Incident{.id = std::format("{}-{}", run_id_, name), .table = name, .opened_at = now_};
      keep_open(incident, declared, std::move(causes));
      health_.open_incidents.emplace(name, std::move(incident));
    }
    for (auto& [name, incident] : earlier) end(incident);
    return std::move(added_);
  }

 private:
  void keep_open(Incident& incident, const WatchedTable& declared, std::vector<Cause> causes) {
    TableHealth& table = health_.tables.at(incident.table);
    const bool is_new = incident.causes.empty();
    const bool is_same = std::ranges::equal(causes, incident.causes, [](const Cause& left, const Cause& right) {
      return left.kind == right.kind && left.name == right.name;
    });
    incident.causes = std::move(causes);
    incident.owner = declared.owner;
    incident.runbook = declared.runbook;
    incident.next_commands = commands_for(incident, table);
    if (is_new) ++table.incidents_opened;
    if (!is_same) record(incident, is_new ? "opened" : "changed");
    tell_of_opening(incident);
  }

  /// Also a receiver that is added, or an owner who takes over, while it is open.
  void tell_of_opening(Incident& incident) {
    std::set<std::string> untold;
    for (const project::AlertReceiver& receiver : project_.signals.alerts) {
      if (hears_of(receiver, incident.owner) && incident.receivers.insert(receiver.name).second) {
        untold.insert(receiver.name);
      }
    }
    if (!untold.empty()) health_.outbox.emplace_back(incident).receivers = std::move(untold);
  }

  void end(Incident& incident) {
    incident.ended_at = std::max(now_, incident.opened_at);
    incident.next_commands.clear();
    health_.recoveries.add(now_, 1, kRateWindow);
    health_.recovery_micros.add(now_, incident.ended_at - incident.opened_at, kRateWindow);
    record(incident, "ended");
    if (!incident.receivers.empty()) health_.outbox.push_back(incident);
  }

  void record(Incident& incident, std::string_view event) {
    using Json = nlohmann::ordered_json;
    incident.run_id = run_id_;
    added_.rows.push_back({{"incident_id", incident.id},
                           {"event", event},
                           {"table_name", incident.table},
                           {"owner", incident.owner.empty() ? Json() : Json(incident.owner)},
                           {"run_id", run_id_},
                           {"recorded_at", now_},
                           {"opened_at", incident.opened_at},
                           {"seconds_to_recovery",
                            incident.ended_at == 0 ? Json() : Json(to_seconds(incident.ended_at - incident.opened_at))},
                           {"causes", causes_as_json(incident)}});
  }

  Health& health_;
  const project::Project& project_;
  const std::string& run_id_;
  int64_t now_;
  OpsRows added_{"incidents",
                 "struct<incident_id: string, event: string, table_name: string, owner: string, run_id: string, "
                 "recorded_at: timestamptz, opened_at: timestamptz, seconds_to_recovery: double, "
                 "causes: list<struct<kind: string, name: string, outcome: string, value: double>>>"};
};

}  // namespace

bool hears_of(const project::AlertReceiver& receiver, const std::string& owner) {
  return receiver.owners.empty() ||
         std::ranges::any_of(receiver.owners, [&](const auto& listed) { return equal_ignoring_case(listed, owner); });
}

OpsRows update_incidents(Health& health, const project::Project& project, const WatchedTables& watched,
                         const std::string& run_id, int64_t now_micros) {
  return IncidentUpdate(health, project, run_id, now_micros).run(watched);
}

std::optional<double> seconds_to_recovery(const Health& health, int64_t now_micros) {
  const int64_t count = health.recoveries.sum(now_micros, kRateWindow);
  if (count == 0) return std::nullopt;
  return to_seconds(health.recovery_micros.sum(now_micros, kRateWindow) / count);
}

std::string describe(const Cause& cause) {
  if (cause.kind == Cause::kFailed) return "its step failed";
  if (cause.kind == Cause::kFreshness || cause.kind == Cause::kCompleteness) {
    return std::format("SLO `{}`: breached, at {}", cause.name, format_measure(cause.kind, cause.value.value_or(0)));
  }
  if (cause.kind == Cause::kBudget) {
    return std::format("it has scanned {} today, over its budget of {}",
                       format_byte_size(std::llround(cause.value.value_or(0))), cause.name);
  }
  if (cause.name.empty()) return cause.kind;
  return std::format("{} `{}`: {}{}", cause.kind == Cause::kHeld ? "held by" : "check", cause.name, cause.outcome,
                     cause.value ? std::format(", measured {:.10g}", *cause.value) : "");
}

nlohmann::ordered_json causes_as_json(const Incident& incident) {
  using Json = nlohmann::ordered_json;
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  auto causes = Json::array();
  for (const Cause& cause : incident.causes) {
    causes.push_back({{"kind", cause.kind},
                      {"name", or_null(cause.name)},
                      {"outcome", or_null(cause.outcome)},
                      {"value", cause.value ? Json(*cause.value) : Json()}});
  }
  return causes;
}

}  // namespace tarn::observe
