#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "decode/attendance.h"
#include "decode/row_builder.h"
#include "ingest/erased_input.h"
#include "ingest/quarantine.h"
#include "ingest/read_plan.h"

namespace tarn::ingest {

/// What all the tasks of one round share.
struct IngestRound {
  const decode::Contract& contract;
  const iceberg::TableMetadata& bronze;
  const iceberg::TableMetadata& quarantine;
  const govern::Protection* protection = nullptr;
  govern::RecentTokens& vaulted;             // in the files of any of its tasks, which are kept or dropped together
  const govern::Subjects* erased = nullptr;  // null if the table has no erasure
  /// How many rows a task reads on after a drift, to learn the shape better before it gives up.
  int64_t drift_rows = 0;
};

/// A task that met a drift or an unreadable file leaves no files.
struct IngestResult {
  std::vector<iceberg::DataFile> bronze_files;
  std::vector<iceberg::DataFile> quarantine_files;
  std::vector<iceberg::DataFile> vault_files;
  std::vector<uint64_t> hashes;               // one for each read
  std::optional<std::string> lacking_column;  // a required one that some rejected row did not have at all
  std::set<int64_t> reads_with_rejects;
  int64_t erased_rows = 0;
  decode::Tallies tallies;
  decode::Attendance attendance;
  std::optional<decode::Drift> drift;
  std::vector<UnreadableFile> unreadable;
};

/// Writes what one task decodes: changes to bronze, with their origin and with tokens for their secrets, and the rest
/// to quarantine. An erased subject's rows go nowhere.
class LakeSink final : public decode::ChangeSink {
 public:
  /// The arguments must outlive it.
  LakeSink(const observe::RunContext& run, const IngestRound& round);

  /// Hands over the rows built so far, and begins those of another origin. `count_lines_before` is called at most once,
  /// if a row is rejected.
  void begin(decode::RowBuilder& rows, RowOrigin origin, std::function<int64_t()> count_lines_before = {});
  const RowOrigin& origin() const { return origin_; }

  /// Rows of bronze then pass through this before they are written.
  void set_amendment(std::function<table::Batch(const table::Batch&)> amend) { amend_ = std::move(amend); }

  void accept(const table::Batch& decoded) override;
  void reject(const decode::Rejection& rejection) override;

  /// Whether the error in flight is the lake's, rather than a source file's.
  bool write_failed() const { return writing_; }

  /// Ends the task, with its files or else its drift.
  IngestResult finish(decode::RowBuilder& rows);

 private:
  table::Batch with_origin(table::Batch batch);

  const observe::RunContext& run_;
  const IngestRound& round_;
  table::DataWriter bronze_;
  QuarantineWriter quarantine_;
  std::optional<govern::Protection::Tokenizer> tokenizer_;
  std::optional<ErasedInput> erased_;
  std::function<table::Batch(const table::Batch&)> amend_;
  RowOrigin origin_;
  std::function<int64_t()> count_lines_before_;
  int64_t lines_before_ = 0;
  std::map<std::string_view, table::Column> constants_;
  IngestResult result_;
  bool writing_ = false;
};

}  // namespace tarn::ingest
