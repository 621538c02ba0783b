#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>

#include "ingest/feed_options.h"
#include "ingest/log_intake.h"

namespace tarn::ingest {

/// One connection to a source's slot, and what it has brought for each table. What each table needs is settled as it
/// starts; where that changes, it is stale, and another goes on from what the lake and the slot have kept.
///
/// In a rehearsal it changes nothing at the source: it reads a copy of the slot, and no further than its snapshot.
class SlotSession final : private source::ReplicationSink {
 public:
  /// The project, `source` and `options` must outlive it. Throws where no table could go on.
  SlotSession(const observe::RunContext& run, const project::DatabaseSource& source, const FeedOptions& options,
              std::chrono::milliseconds patience);

  /// Another process follows the slot, and there is nothing more to ask.
  bool is_taken() const { return is_taken_; }
  bool is_stale() const { return is_stale_; }
  /// Finds out whether the tables have changed at the source, or been asked for again.
  void look_again(const observe::RunContext& run);

  source::Lsn end_of_log() { return database_.flushed(); }
  /// Gives false if it stopped before `target`, with a full batch.
  bool read(source::Lsn target);
  int64_t last_commit_micros() const { return commit_.time_micros; }

  /// Whether ingest() has something to do, or to say.
  bool has_work(const std::string& table) const;
  /// Whether only another session could bring the table further.
  bool has_given_up(const std::string& table) const;
  int64_t waiting_bytes() const;
  int64_t lag_bytes() const { return confirmed_ > 0 && target_ > confirmed_ ? target_ - confirmed_ : 0; }

  observe::StepReport ingest(const observe::RunContext& run, const project::TableConfig& config);
  /// Adds the snapshot's rows to bronze, whatever it has.
  CopiedRows copy_rows(const observe::RunContext& run, const project::TableConfig& config);
  bool has_snapshot() const { return snapshot_.has_value(); }
  void release_snapshot() { snapshot_.reset(); }

  /// Advances the slot as far as bronze has all tables' changes.
  void acknowledge(const observe::RunContext& run);

 private:
  struct Table {
    Table(const project::TableConfig& own, int64_t& room_bytes) : config(own), spool(room_bytes) {}

    source::PostgresName name() const { return {config.source.schema, config.source.table}; }
    bool is_resync_due() const { return !resync.empty() && resync != (mark ? mark->resync : ""); }

    const project::TableConfig& config;
    std::optional<LogMark> mark;
    bool has_other_events = false;  // bronze was filled from files
    std::optional<source::PostgresTable> found;
    std::string resync;  // the last request

    std::optional<Error> problem;
    bool is_judged_unfit = false;  // the problem lasts until look_again() finds a change
    bool is_unbroken = false;      // the slot has all its changes from the mark on
    bool needs_copy = false;
    std::string why_copied;

    bool is_listening = false;
    source::Lsn listens_from = 0;
    ChangeSpool::Shape shape;
    ChangeSpool spool;
    std::optional<source::Lsn> first_waiting;  // the first commit that bronze lacks
    std::optional<source::Lsn> first_dropped;  // and that the spool lacks
    source::Lsn last_commit = 0;
    uint64_t ordinal = 0;
  };

  bool wait_for_slot(Clock& clock, std::chrono::milliseconds patience);
  void load_tables(const observe::RunContext& run);
  std::map<source::PostgresName, source::PostgresTable> describe_tables();
  void notice_setback(const observe::RunContext& run);
  bool has_log_of(const Table& table);
  void judge(Table& table, bool has_slot);
  void publish_new_tables();
  void make_slot(const observe::RunContext& run, const std::optional<source::SlotStatus>& old);
  void take_snapshot();
  bool is_wanted(const Table& table) const { return options_.wanted.contains(table.config.name); }
  size_t index_of(const std::string& name) const;
  static bool has_moved(const observe::RunContext& run, const Table& table) noexcept;
  LogMark mark_after(const Table& table, const source::TableCopy* copy) const;

  void begin(const source::Commit& commit) override { commit_ = commit; }
  void describe(uint32_t oid, const std::vector<source::PostgresColumn>& columns) override;
  void change(uint32_t oid, std::string_view message) override;
  bool is_full() const override { return read_bytes_ >= options_.batch_bytes; }

  const project::DatabaseSource& source_;
  const FeedOptions& options_;
  const bool is_rehearsal_;
  source::PostgresDatabase database_;
  source::Replication stream_;
  std::optional<SlotRecord> record_;
  source::Lsn confirmed_ = 0;
  source::Lsn target_ = 0;
  std::optional<source::PostgresSnapshot> snapshot_;
  std::optional<source::Lsn> snapshot_lsn_;
  bool is_taken_ = false;
  bool is_stale_ = false;

  int64_t room_bytes_;
  std::deque<Table> tables_;
  std::multimap<uint32_t, Table*> listeners_;
  source::Commit commit_;
  int64_t read_bytes_ = 0;
};

}  // namespace tarn::ingest
