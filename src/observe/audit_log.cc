#include "observe/audit_log.h"

#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <format>

#include "observe/ops_rows.h"

namespace tarn::observe {

std::string current_actor() {
  if (const char* named = std::getenv("TARN_ACTOR")) return named;
  const passwd* user = ::getpwuid(::getuid());
  return user != nullptr ? user->pw_name : std::format("uid {}", ::getuid());
}

void record_audit(const RunContext& run, const AuditEntry& entry) {
  using Json = nlohmann::ordered_json;
  auto details = Json::array();
  for (const auto& [name, value] : entry.details) details.push_back(Json::array({name, value}));
  OpsRows added{"audit",
                "struct<run_id: string, acted_at: timestamptz, actor: string, action: string, table_name: string, "
                "reason: string, details: map<string, string>>"};
  added.rows.push_back({{"run_id", run.run_id},
                        {"acted_at", run.started_micros},
                        {"actor", entry.actor},
                        {"action", entry.action},
                        {"table_name", entry.table},
                        {"reason", entry.reason.empty() ? Json() : Json(entry.reason)},
                        {"details", details}});
  append_ops_rows(run, {&added, 1});
}

}  // namespace tarn::observe
