#pragma once

#include <duckdb/planner/operator/logical_get.hpp>
#include <functional>
#include <mutex>
#include <optional>

#include "sql/engine.h"
#include "sql/lake_view.h"
#include "sql/restriction.h"

namespace tarn::sql {

/// The DuckDB that sees the whole lake, and runs only the policy's and the project's SQL. It starts when it is first
/// needed.
class TrustedEngine {
 public:
  /// `on_start` is called just before.
  TrustedEngine(io::Storage& storage, catalog::Catalog& catalog, EngineOptions options, std::function<void()> on_start);

  /// Its zone is UTC.
  std::unique_ptr<duckdb::Connection> connect();
  /// As planned_bytes(), of all the query's scans.
  int64_t bytes_for(const std::string& query);
  bool is_broken();

 private:
  io::Storage& storage_;
  catalog::Catalog& catalog_;
  EngineOptions options_;
  std::function<void()> on_start_;
  std::mutex mutex_;
  std::optional<Engine> engine_;
};

/// A table of another DuckDB, whose rows `engine` computes and streams to it. Only its choice of columns, and
/// comparisons of unmasked columns with constants, which cannot fail, go the other way.
EntryGuard::Entry make_restricted_entry(duckdb::SchemaCatalogEntry& space, const std::string& name,
                                        const std::string& at, const iceberg::Properties& properties,
                                        Restriction restriction, TrustedEngine& engine);

/// As planned_bytes(), for a scan of such a table. Nothing for any other.
std::optional<int64_t> restricted_bytes(const duckdb::LogicalGet& scan);

}  // namespace tarn::sql
