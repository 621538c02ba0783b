#include "access/audit_trail.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/calendar.h"
#include "diagnosis/alerts.h"
#include "maintain/table_turns.h"
#include "observe/alert_delivery.h"
#include "observe/health_store.h"
#include "observe/incidents.h"
#include "observe/run_log.h"

namespace tarn::access {
namespace {

constexpr size_t kMostWaitingAccesses = 100'000;

/// Bytes by day and role.
using Usage = std::map<std::pair<int64_t, std::string>, int64_t>;

observe::OpsRows usage_rows(const observe::RunContext& run, const Usage& usage) {
  observe::OpsRows added{
      "usage", "struct<run_id: string, day: date, role: string, bytes_scanned: long, estimated_cost: double>"};
  for (const auto& [key, bytes] : usage) {
    added.rows.push_back({{"run_id", run.run_id},
                          {"day", key.first},
                          {"role", key.second},
                          {"bytes_scanned", bytes},
                          {"estimated_cost", run.project.policy.cost_of(bytes)}});
  }
  return added;
}

/// Adds the usage of roles with a budget to the lake's health, and gives that. Nothing if there is none.
std::optional<observe::Health> spend_scan_budgets(const observe::RunContext& run, const Usage& usage,
                                                  std::vector<table::TableDraft>& drafts,
                                                  std::vector<std::string>& warnings) {
  const observe::WatchedTables watched = observe::watched_tables(run.project);
  const auto has_budget = [&](const auto& entry) {
    return watched.contains(observe::budget_subject(entry.first.second));
  };
  if (std::ranges::none_of(usage, has_budget)) return std::nullopt;
  table::TableDraft runs =
      run.draft(observe::ops_table("runs"), {.columns = iceberg::parse_type(observe::run_rows({}).row_type).fields});
  observe::Health health = observe::read_health(runs);
  for (const auto& [key, bytes] : usage | std::views::filter(has_budget)) {
    observe::TableHealth& role = health.tables[observe::budget_subject(key.second)];
    if (key.first < role.scan_day) continue;
    role.scanned_bytes = bytes + (std::exchange(role.scan_day, key.first) == key.first ? role.scanned_bytes : 0);
  }
  const int64_t now = run.lake.clock.now_micros();
  const size_t queued = health.outbox.size();
  const observe::OpsRows incidents = observe::update_incidents(health, run.project, watched, run.run_id, now);
  warnings = diagnosis::diagnose_alerts(run, health, queued, now);
  warnings.append_range(observe::claim_alerts(health, run, now));
  observe::store_health(runs, health);
  drafts.insert(drafts.begin(), std::move(runs));  // it decides, as in a run
  if (!incidents.rows.empty()) drafts.push_back(observe::draft_with_rows(run, incidents));
  return health;
}

}  // namespace

void AuditTrail::add(const Caller& caller, observe::AuditEntry entry, int64_t now_micros,
                     std::optional<int64_t> bytes_scanned) {
  entry.actor = caller.name;
  entry.via = caller.via;
  const std::scoped_lock lock(mutex_);
  if (entry.action != "denied" || waiting_.size() < kMostWaitingAccesses / 2)
    merge({std::move(entry), now_micros, 1, bytes_scanned});
}

void AuditTrail::merge(const observe::AuditedAccess& access) {
  const auto [known, is_new] =
      waiting_.try_emplace({access.first_micros / (60 * kMicrosPerSecond), access.entry}, access);
  if (is_new) return;
  observe::AuditedAccess& all = known->second;
  all.first_micros = std::min(all.first_micros, access.first_micros);
  all.count += access.count;
  if (access.bytes_scanned) all.bytes_scanned = all.bytes_scanned.value_or(0) + *access.bytes_scanned;
}

void AuditTrail::require_room() const {
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() < kMostWaitingAccesses) return;
  throw Error(ErrorKind::kIo, "ops.audit cannot be written, so nothing is served", "the server's log says why");
}

std::vector<std::string> AuditTrail::flush(const observe::RunContext& run, io::Http& http) {
  std::unique_lock lock(mutex_);
  const auto accesses = std::exchange(waiting_, {}) | std::views::values | std::ranges::to<std::vector>();
  lock.unlock();
  if (accesses.empty()) return {};
  Usage usage;
  for (const observe::AuditedAccess& access : accesses) {
    if (access.bytes_scanned) usage[{access.first_micros / kMicrosPerDay, access.entry.role}] += *access.bytes_scanned;
  }
  std::optional<observe::Health> health;
  std::vector<std::string> warnings;
  try {
    const std::array rows{observe::audit_rows(run.run_id, accesses), usage_rows(run, usage)};
    const auto turn = maintain::TableTurns::take(run, observe::ops_table("audit"));
    observe::append_ops_rows(run, rows,
                             [&](auto& drafts) { health = spend_scan_budgets(run, usage, drafts, warnings); });
  } catch (...) {
    lock.lock();
    for (const observe::AuditedAccess& access : accesses) merge(access);
    throw;
  }
  if (health) warnings.append_range(observe::deliver_alerts(std::move(*health), run, http));
  return warnings;
}

}  // namespace tarn::access
