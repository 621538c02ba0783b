#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::maintain {

struct ExpiryRequest {
  std::chrono::milliseconds older_than = std::chrono::days(14);
  std::optional<int64_t> max_snapshots;  // of a branch: the ones before these go, however young
  std::set<iceberg::SnapshotId> in_use;  // by consumers: they stay
  bool is_dry_run = false;
};

struct ExpiryResult {
  std::vector<iceberg::SnapshotId> snapshots;
  std::vector<std::string> files;  // removed
  int64_t bytes = 0;
  std::vector<std::string> kept_files;  // no longer the table's, but outside its folders, and so left alone
  std::vector<std::string> notes;
};

/// Removes old snapshots, and then the files that only they needed. The snapshot of a branch or tag always stays.
ExpiryResult expire(const observe::RunContext& run, const catalog::TableName& name, const ExpiryRequest& request);

}  // namespace tarn::maintain
