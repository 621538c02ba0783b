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
  const auto clipped = [](std::string_view text) { return escape_invalid_utf8(text.substr(0, kKiB)); };
  record(
      caller,
      {.action = "denied", .table = clipped(table), .reason = clipped(error.what()), .role = join(caller.roles, ",")});
}

void Gatekeeper::deny(const Caller& caller, const catalog::TableName& table, std::string_view why) const {
  record_denial(caller, table.full(), denial(table, why));
  throw denial(table, why);
}

std::shared_ptr<void> Gatekeeper::take_query_slot(const Caller& caller) {
  const int64_t limit = project.server.limits.queries;
  const std::scoped_lock lock(mutex_);
  const bool is_full = std::ssize(querying_) >= limit;
  if (is_full || std::cmp_greater_equal(querying_.count(caller.name), limit - limit / 4)) {
    throw Error(ErrorKind::kBusy,
                is_full ? std::format("{} running, which is the limit", format_count(limit, "statement"))
                        : std::format("{} has all the running statements that one caller may", caller.name),
                "try again in a moment, or raise `server.limits.queries`");
  }
  return {this, [place = querying_.insert(caller.name)](Gatekeeper* keeper) {
            const std::scoped_lock leaving(keeper->mutex_);
            keeper->querying_.erase(place);
          }};
}

}  // namespace tarn::access
