#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "observe/run_context.h"

namespace tarn::maintain {

class OtherTables;

/// A younger file may belong to a commit that is still on its way.
constexpr std::chrono::milliseconds kSafeOrphanAge = std::chrono::days(1);

struct OrphanRequest {
  std::chrono::milliseconds older_than = kSafeOrphanAge;
  bool is_dry_run = false;
};

struct OrphanResult {
  std::vector<std::string> files;  // removed
  int64_t bytes = 0;
  std::vector<std::string> notes;
};

/// Removes the old files below a table's location that nothing in the catalog reaches. It throws, and removes nothing,
/// if metadata cannot be read or the listing lacks a live file. A command for many tables passes one `others` to all.
OrphanResult remove_orphans(const observe::RunContext& run, const catalog::TableName& name,
                            const OrphanRequest& request, OtherTables* others = nullptr);

}  // namespace tarn::maintain
