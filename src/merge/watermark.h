#pragma once

#include <optional>
#include <string>

#include "iceberg/scan_plan.h"
#include "merge/rebuild.h"
#include "table/progress.h"

namespace tarn::merge {

/// How far silver has merged bronze: its progress, as a value.
struct Watermark {
  std::string bronze_uuid;      // empty before the first merge
  int64_t sequence_number = 0;  // bronze's; a position in the source's log is no watermark, as events come late
  int64_t events = 0;           // how many bronze had by then
  int64_t reads = 0;            // of files, likewise
  std::string last_run;         // that added to them
  int64_t generation = 0;       // how often bronze had been rewritten under other types
  int64_t retractions = 0;      // how often input had been taken out of it
  std::string key;              // what rows were merged by; empty if they were appended
  std::string floor;            // the position of the last truncate
  std::string last_snapshot;    // the position of the last snapshot that a Postgres connector began with

  static Watermark from(const table::Progress& progress);
  table::Progress to_progress() const;

  bool is_at_start() const { return bronze_uuid.empty(); }
  bool has_same_events(const Watermark& other) const {
    return bronze_uuid == other.bronze_uuid && events == other.events && last_run == other.last_run &&
           generation == other.generation && retractions == other.retractions;
  }

  /// Whether some of the events up to here have since been retracted.
  bool has_retracted_events(const iceberg::TableMetadata& bronze) const;

  /// Whether has_retracted_events() cannot tell, because a rewrite of bronze has since renumbered its files, or
  /// expiry had left it open when the retracted ones came.
  bool may_have_retracted_events(const iceberg::TableMetadata& bronze) const;

  /// This watermark, moved to bronze's head, or to another of its snapshots.
  Watermark advanced_to(const iceberg::TableMetadata& bronze) const { return advanced_to(bronze, bronze.head()); }
  Watermark advanced_to(const iceberg::TableMetadata& bronze, const iceberg::Snapshot* snapshot) const;
};

struct Backlog {
  iceberg::ScanPlan plan;
  /// The plan has all of bronze, because merged rows can no longer be told from new ones by their files: another
  /// engine has rewritten them together, or a rollback has gone behind a compaction.
  bool is_everything = false;
  /// If not empty, the plan has all of bronze, and silver starts from nothing for this reason.
  std::string_view why_anew;
};

/// The files of bronze that are yet to be merged, and those that a rebuild takes again. Throws kInvalidData if bronze
/// has lost events that were merged, unless all is rebuilt, or the checkpoint of those that it has dropped.
Backlog plan_backlog(io::Storage& storage, const iceberg::TableMetadata& bronze, const Watermark& merged,
                     const std::optional<Rebuild>& rebuild = {});

/// Adds to bronze's progress that rows were taken out of files of this sequence number or later ones.
void record_retraction(int64_t earliest_sequence_number, table::Progress& bronze);

}  // namespace tarn::merge
