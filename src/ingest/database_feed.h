#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "ingest/feed_options.h"
#include "observe/run_context.h"

namespace tarn::ingest {

class SlotSession;

/// Brings the tables of one source into bronze, a batch at a time: read(), ingest() of each table, acknowledge().
/// It connects again whenever it has to. For one thread.
class DatabaseFeed {
 public:
  /// `source` must outlive it.
  DatabaseFeed(const project::DatabaseSource& source, FeedOptions options);
  ~DatabaseFeed();

  /// Reads the log up to its present end, or gives false once it has a full batch. It does not throw: ingest() does.
  bool read(const observe::RunContext& run);
  /// Likewise, but ingests and acknowledges full batches as it goes. The tables' next reports count those too.
  void catch_up(const observe::RunContext& run);

  /// Why the last read() got nowhere, unless that is only that another process follows the slot.
  const std::optional<Error>& failure() const { return failure_; }
  bool is_standing_by() const;
  /// Whether ingest() has something to do, or to say.
  bool has_work(const std::string& table) const;
  int64_t waiting_bytes() const;
  /// The log that the slot had not acknowledged at the last read().
  int64_t lag_bytes() const;
  /// Has the next read() try again, more patiently, for a table that failed.
  void retry(const std::string& table);

  observe::StepReport ingest(const observe::RunContext& run, const project::TableConfig& config);
  /// With `only_compares`: adds the snapshot's rows to bronze.
  CopiedRows copy_rows(const observe::RunContext& run, const project::TableConfig& config);

  bool has_snapshot() const;
  /// Lets the source's vacuum go on. A table that is still to be copied then needs retry().
  void release_snapshot();
  /// Advances the slot as far as bronze has all tables' changes. A failure loses nothing.
  void acknowledge(const observe::RunContext& run);
  /// Leaves the slot to another.
  void disconnect();

 private:
  bool read_up_to(const observe::RunContext& run, std::optional<uint64_t>& target);

  const project::DatabaseSource& source_;
  FeedOptions options_;
  std::unique_ptr<SlotSession> session_;
  bool wants_new_session_ = false;
  bool is_caught_up_ = true;
  std::optional<Error> failure_;
  std::map<std::string, observe::StepReport> earlier_;  // of catch_up()
};

}  // namespace tarn::ingest
