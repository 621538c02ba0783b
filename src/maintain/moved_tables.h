#pragma once

#include "maintain/restore_tables.h"
#include "observe/run_context.h"

// Iceberg's locations are absolute, so the tables of a folder that was copied or moved still point at the old one.
namespace tarn::maintain {

/// Throws if a table does, if a restore is unfinished, or if the warehouse is another catalog's. It reads no metadata,
/// and is meant to come before all else.
void refuse_displaced_lake(const project::Project& project, const table::Lake& lake);

/// Rewrites those tables where their files now are, all or none. Files that did not come along are copied from the
/// original, which is never changed. A copy becomes a lake of its own, without the original's backups.
RestoredTables adopt_moved_tables(const observe::RunContext& run);

}  // namespace tarn::maintain
