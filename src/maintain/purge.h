#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "maintain/traces.h"
#include "table/delete_writer.h"
#include "table/written_files.h"

namespace tarn::maintain {

/// What to take out of some tables that commit together.
struct Purge {
  std::vector<catalog::TableName> tables;  // those that do not exist are passed over
  std::function<Traces(const catalog::Table&)> search;
  /// Takes these rows out of the draft's branch. If there is none, the caller has dealt with the rows.
  std::function<void(std::span<const table::RowsToDelete>, table::TableDraft&, table::WrittenFiles&)> remove;
  /// May add to the last commit of a table, or throw kConflict for another attempt at it.
  std::function<void(table::TableDraft&)> seal;
  /// Tells another engine's orphan that must go from a file that it may be about to commit.
  RowFinder finder;
};

/// What went from one table, or would.
struct Purged {
  int64_t rows = 0;         // that readers of `main` saw
  int64_t stored_rows = 0;  // in all its files
  int64_t snapshots = 0;
  std::vector<std::string> refs;
  int64_t orphans = 0;
  std::vector<std::string> kept_files;  // which may hold traces, and are not ours to remove
  std::vector<std::string> notes;
};
using PurgedTables = std::map<catalog::TableName, Purged>;

/// Changes nothing.
void foresee_purge(const observe::RunContext& run, const Purge& purge, PurgedTables& purged);

/// Leaves no trace in the tables' folders: rewrites `main` and the checkpoint, drops other refs that hold traces,
/// expires the snapshots that do, and removes orphans and earlier metadata. What tarn's other writers planned before
/// this never commits. It may be stopped anywhere, and run again.
void purge_tables(const observe::RunContext& run, const Purge& purge, PurgedTables& purged);

}  // namespace tarn::maintain
