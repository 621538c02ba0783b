#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "iceberg/scan_plan.h"
#include "observe/run_context.h"
#include "table/arrow_types.h"

namespace tarn::ingest {

/// Events of one key and position apply in bronze's order, where a replayed row comes last. This finds the replayed
/// rows that would so override an event which is not known to have arrived before them.
class ReplayTies {
 public:
  /// `replayed` are new files of `drafted`, which bronze is about to become. `config` must outlive it.
  ReplayTies(const observe::RunContext& run, const project::TableConfig& config, const iceberg::TableMetadata& drafted,
             const iceberg::ScanPlan& replayed);

  int64_t count() const { return count_; }

  /// Replayed rows of bronze, of which those have the position just before their own.
  table::Batch yielding(const table::Batch& rows) const;

 private:
  struct Event {
    std::string cells;
    std::string run_id;
    std::string source;
  };
  using EventsByKey = std::map<std::string, std::optional<Event>>;

  static Event event_at(const arrow::RecordBatch& rows, int64_t row);
  void find_stored_events(io::Storage& storage, const iceberg::TableMetadata& stored, const iceberg::Schema& drafted);
  bool must_yield(const arrow::RecordBatch& rows, int64_t row) const;

  const project::TableConfig& config_;
  std::map<std::string, EventsByKey, std::less<>> last_stored_;  // at the replayed rows' positions and keys
  int64_t count_ = 0;
};

}  // namespace tarn::ingest
