#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/http.h"
#include "maintain/compaction.h"
#include "maintain/expiry.h"
#include "maintain/orphans.h"
#include "pipeline/retention.h"

// `tarn maintain`.
namespace tarn::pipeline {

struct MaintenanceTarget {
  catalog::TableName table;
  std::vector<std::string> z_order;
};

struct Maintenance {
  std::vector<MaintenanceTarget> targets;
  bool compacts = false;
  bool must_compact = false;  // else a table that tarn cannot rewrite gets a note, and the other work
  std::optional<int64_t> target_file_size_bytes;
  bool expires = false;
  std::optional<std::chrono::milliseconds> snapshot_age;  // in place of each table's
  std::optional<std::chrono::milliseconds> orphan_age;    // none: no orphan is removed
  bool is_dry_run = false;
};

/// What was done to one table, in this order, as far as it got.
struct TableUpkeep {
  catalog::TableName table;
  std::optional<RetentionResult> retention;
  std::optional<maintain::CompactionResult> compaction;
  std::optional<maintain::ExpiryResult> expiry;
  std::optional<maintain::OrphanResult> orphans;

  /// For people: a line for each action that changed something.
  std::vector<std::string> changes(bool is_dry_run) const;
  std::vector<std::string> notes() const;
};

struct MaintenanceReport {
  observe::RunReport run;
  std::vector<TableUpkeep> tables;  // in the order of the run's steps
};

/// Maintains each table, whatever becomes of the others, and records it in `ops` unless it is a dry run.
MaintenanceReport run_maintenance(const project::Project& project, const table::Lake& lake, Maintenance maintenance,
                                  Executor& executor, observe::RunObserver& observer, io::Http& http);

/// Compacts any table. Bronze is told how far silver has merged.
maintain::CompactionResult compact_table(const observe::RunContext& run, const catalog::TableName& name,
                                         maintain::CompactionRequest request);

/// Applies `retention.bronze`, if this is the bronze table of one of the project's sources.
std::optional<RetentionResult> retain_if_bronze(const observe::RunContext& run, const catalog::TableName& name,
                                                bool is_dry_run);

/// Whether expiry has to come after silver's, since silver's snapshots hold this table's.
bool follows_silver(const catalog::TableName& name);

}  // namespace tarn::pipeline
