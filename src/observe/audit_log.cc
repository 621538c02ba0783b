#include "observe/audit_log.h"

#include <arrow/record_batch.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>

#include "observe/ops_rows.h"
#include "table/cells.h"
#include "table/table_reader.h"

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

std::optional<int64_t> last_audited_micros(const table::Lake& lake, std::string_view action,
                                           std::string_view table_name) {
  const auto audit = lake.catalog.load(ops_table("audit"));
  if (!audit) return std::nullopt;
  const iceberg::TableMetadata& metadata = *audit->metadata;
  iceberg::Schema projection;
  for (const char* name : {"action", "table_name", "acted_at"}) {
    projection.fields.push_back(*metadata.schema().find(name));
  }
  std::optional<int64_t> latest;
  const auto plan = iceberg::plan_scan(lake.storage, metadata, {.snapshot = metadata.head()});
  table::read_rows(lake.storage, metadata, plan, projection, [&](const table::Batch& rows) {
    const table::Cells actions(rows->column(0));
    const table::Cells tables(rows->column(1));
    const table::Cells times(rows->column(2));
    for (int64_t row = 0; row < rows->num_rows(); ++row) {
      if (actions.bytes(row) != action || tables.bytes(row) != table_name) continue;
      latest = std::max(latest.value_or(0), times.as<int64_t>(row));
    }
  });
  return latest;
}

}  // namespace tarn::observe
