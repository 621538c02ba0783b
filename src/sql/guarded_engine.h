#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/heap_budget.h"
#include "sql/engine.h"
#include "sql/postgres_values.h"
#include "sql/restriction.h"

namespace tarn::sql {

/// One mention of a table or a view in a statement's final plan.
struct PlannedRead {
  catalog::TableName table;
  std::vector<std::string> columns;
  int64_t bytes = 0;  // of those columns, in the files that its filters leave
};

/// A caller's rights, as values. It is called from any thread, and refuses by throwing.
class Guard {
 public:
  virtual ~Guard() = default;

  virtual bool may_list(const catalog::TableName& name) = 0;
  /// Nothing for the whole table. `schema` is one of the table's.
  virtual std::optional<Restriction> restriction_of(const catalog::Table& table, const iceberg::Schema& schema) = 0;
  /// With a restriction, the view's SQL is trusted and reads the whole lake. With none it is as if the caller wrote it.
  virtual std::optional<Restriction> restriction_of(const catalog::View& view) = 0;
  /// Before any row is read.
  virtual void admit(std::vector<PlannedRead> reads) = 0;
};

/// An engine for SQL that is not trusted. It only queries, and reaches no file, setting or extension. Masks and row
/// filters run in a second DuckDB, so that no predicate, error or statistic of this one meets a value that they hold
/// back. It runs one statement at a time.
class GuardedEngine {
 public:
  /// What they refer to must outlive it. `catalog` should keep still during a statement. Its threads draw on `heap`.
  GuardedEngine(io::Storage& storage, catalog::Catalog& catalog, Guard& guard, HeapBudget& heap, EngineOptions options);
  ~GuardedEngine();

  /// Starts one statement, and waits for its first rows. The result is good until close().
  Result& open(const std::string& statement, std::span<const PostgresParameter> parameters = {});
  void close();

  /// From now on statements are read as Postgres's clients write them, and its system catalogs are there. These are its
  /// settings, by their names in lower case. Throws kSql for a time zone that there is not.
  void speak_postgres(const PostgresSettings& settings);
  /// The columns that a statement would give. It fills in the types of parameters that have none.
  std::vector<PostgresColumn> describe(const std::string& statement, std::vector<PostgresOid>& parameter_types);

  /// As Engine's.
  void interrupt();
  void resume();
  /// Whether DuckDB has failed in a way after which it runs nothing.
  bool is_broken() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::sql
