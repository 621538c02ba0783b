#include "access/gatekeeper.h"

#include <format>
#include <utility>

#include "access/policy_check.h"
#include "base/text.h"

namespace tarn::access {

Gatekeeper::Gatekeeper(const project::Project& its_project, const table::Lake& its_lake, AuditTrail& audit)
    : project(its_project), lake(its_lake), audit_(audit) {
  check_policy_syntax(project.policy);
}

void Gatekeeper::record(const Caller& caller, observe::AuditEntry entry, std::optional<int64_t> bytes_scanned) const {
  audit_.add(caller, std::move(entry), lake.clock.now_micros(), bytes_scanned);
}

void Gatekeeper::record_denial(const Caller& caller, const std::string& table, const Error& error) const {
  record(caller, {.action = "denied", .table = table, .reason = error.what(), .role = join(caller.roles, ",")});
}

void Gatekeeper::deny(const Caller& caller, const catalog::TableName& table, std::string_view why) const {
  record_denial(caller, table.full(), denial(table, why));
  throw denial(table, why);
}

std::shared_ptr<void> Gatekeeper::take_query_slot() {
  const bool has_room = running_queries_++ < project.server.limits.queries;
  std::shared_ptr<void> slot(this, [](Gatekeeper* keeper) { --keeper->running_queries_; });
  if (has_room) return slot;
  throw Error(ErrorKind::kBusy,
              std::format("{} running, which is the limit", format_count(project.server.limits.queries, "statement")),
              "try again in a moment, or raise `server.limits.queries`");
}

}  // namespace tarn::access
