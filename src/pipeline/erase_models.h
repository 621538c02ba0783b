#pragma once

#include <set>
#include <span>

#include "govern/erasure.h"
#include "pipeline/erasure_request.h"

namespace tarn::pipeline {

/// Which snapshots of which tables hold a subject.
using HeldSnapshots = std::map<catalog::TableName, std::set<iceberg::SnapshotId>>;

/// Builds again, past any pause and gate, each model that was built from a snapshot that is in `held` or has expired,
/// at any remove, and purges its past. `held` starts with the source's tables, and gains all that read them. A model
/// that cannot be built is a problem of the receipt, and those that read it wait.
void erase_from_models(const observe::RunContext& run, std::span<const govern::Erasure> erasures, int64_t since_hour,
                       bool is_dry_run, HeldSnapshots& held, ErasureReceipt& receipt);

}  // namespace tarn::pipeline
