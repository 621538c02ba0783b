#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "observe/run_context.h"
#include "project/table_names.h"
#include "source/postgres_database.h"

// What the lake knows of a database's log: each table's mark in bronze, and each slot's record in `state.sources`.
namespace tarn::ingest {

/// Bronze has a snapshot of one table, and its changes from there on that committed before `lsn`.
struct LogMark {
  std::string cluster;
  int64_t timeline = 0;
  std::string slot_id;
  uint32_t oid = 0;
  std::string membership;
  int last_column = 0;
  std::string signature;         // of the columns up to that number
  std::set<int> secret_columns;  // by number, which a rename keeps
  source::Lsn lsn = 0;
  uint64_t epoch = 0;
  std::string resync;  // the request that was met last

  static std::optional<LogMark> from(const table::Progress& bronze);
  void store_in(table::Progress& bronze) const;
  void describe(const project::TableConfig& config, const source::PostgresTable& table);

  bool operator==(const LogMark&) const = default;
};

/// Throws kProject if bronze has a mark, since no other source's positions would compare with its events'.
void refuse_events_of_database(const project::TableConfig& config, const table::Progress& bronze);

/// What the table's file says of a column of the source, under any of its names. Null if it has no `pii`.
const project::PiiRule* pii_rule_of(const project::TableConfig& config, const std::string& column);

/// A stretch of the log without changes of a table, which lets the slot pass that table's mark.
struct QuietSpan {
  source::Lsn from = 0;
  source::Lsn to = 0;
};

struct SlotRecord {
  std::string cluster;
  std::string id;  // new each time that the slot is made
  std::map<std::string, QuietSpan> quiet;
};

/// `state.sources`, as it was when loaded.
class SourceRecords {
 public:
  explicit SourceRecords(catalog::Catalog& catalog) : table_(catalog.load(project::source_records_table())) {}

  std::optional<SlotRecord> slot(const std::string& name) const;
  /// The id of the last `tarn resync` of a table; empty if there was none.
  std::string resync_of(const std::string& table) const;

 private:
  std::optional<catalog::Table> table_;
};

/// Before the slot is made, so that no crash leaves one that the lake does not know.
void record_new_slot(const observe::RunContext& run, const std::string& name, const SlotRecord& record);
/// Before the slot is acknowledged. A span only takes the place of one that ends earlier, of the same slot.
void record_quiet_spans(const observe::RunContext& run, const std::string& name, const SlotRecord& record);
/// Whoever follows a table's slot next loads the table again, in a new epoch.
void request_resync(const observe::RunContext& run, std::span<const project::TableConfig* const> tables);

}  // namespace tarn::ingest
