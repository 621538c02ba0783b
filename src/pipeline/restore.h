#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "maintain/restore_tables.h"
#include "observe/run_context.h"

namespace tarn::pipeline {

struct RestoreRequest {
  std::optional<std::string> location;  // none: the backup in the warehouse's own folder
  std::set<catalog::TableName> without;
};

struct RestoreResult {
  maintain::RestoredTables written;
  std::string location;  // of the backup
  std::optional<int64_t> taken_at_micros;
  std::vector<std::string> warnings;
};

/// The backup that a request means. Throws kUsage if there is none.
std::pair<maintain::BackupFolder, maintain::BackupIndex> find_backup(const project::Project& project,
                                                                     io::Storage& storage,
                                                                     const std::optional<std::string>& location);

/// Brings a backup up in the project's warehouse, and applies the erasures that it lacks. Only then does the catalog
/// get its tables, all at once. After any failure it can be called again. Throws kUsage if there is a lake already.
/// The caller keeps two restores into one project from overlapping.
RestoreResult restore(const observe::RunContext& run, const RestoreRequest& request);

/// Mends a lake whose folder was moved or copied.
RestoreResult restore_moved(const observe::RunContext& run);

}  // namespace tarn::pipeline
