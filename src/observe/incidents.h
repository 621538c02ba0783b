#pragma once

#include "observe/health.h"
#include "observe/ops_rows.h"
#include "observe/watched_tables.h"

// A table has one incident at a time, for as long as it has any cause. `ops.incidents` has a row for each change.
namespace tarn::observe {

/// All that is wrong with it at this moment.
std::vector<Cause> causes_of(const TableHealth& table, const WatchedTable& watched, int64_t now_micros);

/// Opens, changes and ends incidents by what `health` says of each table, queues their alerts, and gives their rows.
OpsRows update_incidents(Health& health, const project::Project& project, const WatchedTables& watched,
                         const std::string& run_id, int64_t now_micros);

bool hears_of(const project::AlertReceiver& receiver, const std::string& owner);

/// The mean of those that ended in the window, if any did.
std::optional<double> seconds_to_recovery(const Health& health, int64_t now_micros);

/// "held by `row_count > 0`: fail, measured 0"
std::string describe(const Cause& cause);

nlohmann::ordered_json causes_as_json(const Incident& incident);

}  // namespace tarn::observe
