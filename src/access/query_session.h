#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <thread>

#include "access/gatekeeper.h"
#include "catalog/still_catalog.h"
#include "io/counting_storage.h"
#include "sql/guarded_engine.h"

namespace tarn::access {

/// One caller's SQL under the policy and its limits, by any way in. It runs one statement at a time, and audits each.
class QuerySession final : sql::Guard {
 public:
  /// `keeper` must outlive it. A statement is cancelled once `is_abandoned`, which is asked from another thread.
  QuerySession(Gatekeeper& keeper, Caller caller, std::function<bool()> is_abandoned = {});
  ~QuerySession() override;

  const Caller& caller() const { return caller_; }

  /// Starts a statement, and waits for its first rows. Read the result inside reading(), and then close().
  sql::Result& open(const std::string& statement, std::span<const sql::PostgresParameter> parameters = {});
  void close() noexcept;
  bool is_open() const { return slot_ != nullptr; }
  bool has_timed_out() const { return has_timed_out_; }

  /// Calls `body`. If that throws, it closes the statement, and throws what the caller should be told.
  template <typename Body>
  decltype(auto) reading(Body&& body) {
    try {
      const HeapBudget::Scope scope(&heap_);
      return std::forward<Body>(body)();
    } catch (const std::exception&) {
      fail(current_error());
    }
  }

  // As GuardedEngine's.
  void speak_postgres(sql::PostgresSettings settings);
  std::vector<sql::PostgresColumn> describe(const std::string& statement,
                                            std::vector<sql::PostgresOid>& parameter_types);

  /// While it does, statements see each table as the first of them did.
  void hold_snapshots(bool holds);
  /// Stops the running statement, or else the next. Safe to call from another thread or a signal handler.
  void cancel() { is_cancelled_ = true; }

 private:
  bool may_list(const catalog::TableName& name) override;
  std::optional<sql::Restriction> restriction_of(const catalog::Table& table, const iceberg::Schema& schema) override;
  std::optional<sql::Restriction> restriction_of(const catalog::View& view) override;
  void admit(std::vector<sql::PlannedRead> reads) override;

  sql::GuardedEngine& engine();
  void begin();
  void watch(const std::stop_token& stop);
  Decision require_read(const catalog::TableName& name);
  void record_reads();
  [[noreturn]] void fail(const Error& error);

  struct Read {
    const project::Role* role = nullptr;
    std::set<std::string> columns;
    int64_t planned_bytes = 0;
  };

  Gatekeeper& keeper_;
  const Caller caller_;
  const std::function<bool()> is_abandoned_;
  std::chrono::milliseconds max_time_{};
  int64_t max_memory_bytes_ = 0;
  io::CountingStorage storage_;
  catalog::StillCatalog catalog_;
  std::optional<sql::PostgresSettings> postgres_settings_;
  bool holds_snapshots_ = false;

  // Of the current statement.
  std::mutex mutex_;
  std::map<catalog::TableName, Decision> decisions_;
  std::string denied_table_;
  std::map<catalog::TableName, Read> reads_;
  int64_t bytes_before_ = 0;
  std::atomic<bool> is_cancelled_ = false;
  std::atomic<bool> has_timed_out_ = false;
  std::shared_ptr<void> slot_;
  HeapBudget heap_;

  std::optional<sql::GuardedEngine> engine_;
  std::jthread watchdog_;
};

}  // namespace tarn::access
