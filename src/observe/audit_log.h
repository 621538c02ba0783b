#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "observe/run_context.h"

// `ops.audit`: one row for each repair. It is written first, so no repair goes unrecorded; the row of `ops.runs` with
// the same run id tells how it ended.
namespace tarn::observe {

struct AuditEntry {
  std::string action;  // the command: "publish", "quarantine waive"
  std::string table;
  std::string actor;
  std::string reason;
  std::map<std::string, std::string> details;  // the command's other arguments
};

/// Who is at the terminal: TARN_ACTOR, as a scheduler may set it, or else the system's user.
std::string current_actor();

void record_audit(const RunContext& run, const AuditEntry& entry);

/// When the latest such repair of a table began, if there was one.
std::optional<int64_t> last_audited_micros(const table::Lake& lake, std::string_view action,
                                           std::string_view table_name);

}  // namespace tarn::observe
