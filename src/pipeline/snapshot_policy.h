#pragma once

#include <chrono>
#include <optional>
#include <set>

#include "maintain/expiry.h"

// Which snapshots of a table stay: those that its settings keep, and those that other tables still depend on.
namespace tarn::pipeline {

/// What the project and the table's properties say, with an age always set. `older_than` takes the place of theirs.
maintain::ExpiryRequest retention_of(const project::Project& project, const catalog::Table& table,
                                     std::optional<std::chrono::milliseconds> older_than = {});

/// The snapshots that consumers need: silver's place in bronze, what incremental models have read, and the tombstones
/// and history of each snapshot of silver that remains. A dry run names in `gone` those that it takes as expired.
std::set<iceberg::SnapshotId> snapshots_in_use(const observe::RunContext& run, const catalog::Table& table,
                                               const std::set<iceberg::SnapshotId>& gone = {});

}  // namespace tarn::pipeline
