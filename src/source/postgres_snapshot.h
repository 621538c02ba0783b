#pragma once

#include <functional>
#include <string>
#include <vector>

#include "source/replication.h"

namespace tarn::source {

/// The database as of one place in its log, for as many connections as need it. While it lasts, the server keeps the
/// rows that it shows.
class PostgresSnapshot {
 public:
  /// Waits for each transaction that is writing, and throws kIo if one outlasts `patience`. `source` must outlive it.
  PostgresSnapshot(const project::DatabaseSource& source, std::chrono::seconds patience);

  /// It has the commits before this one's LSN, and no other.
  const Commit& place() const { return place_; }
  const project::DatabaseSource& source() const { return source_; }
  /// Starts a transaction that sees it.
  void join(io::Postgres& connection) const;

 private:
  const project::DatabaseSource& source_;
  io::Postgres exporter_;
  std::string name_;
  Commit place_;
};

/// One table of a snapshot, in pieces that can be read at once. No migration can alter the table meanwhile.
class TableCopy {
 public:
  /// Throws kIo if the table has been rewritten since the snapshot, which would then show no rows.
  TableCopy(const PostgresSnapshot& snapshot, const PostgresName& name, int most_pieces);

  const PostgresTable& table() const { return table_; }
  const iceberg::Type& shape() const { return shape_; }
  size_t pieces() const { return statements_.size(); }
  /// On the source's disk.
  int64_t bytes() const { return bytes_; }

  /// Gives each row in COPY's text format, without its line end, until `visit` returns false. Safe on any thread.
  void read(size_t piece, const std::function<bool(std::string_view line)>& visit) const;

 private:
  void plan_pieces(int64_t pages, int most_pieces);

  const PostgresSnapshot& snapshot_;
  PostgresDatabase database_;
  PostgresTable table_;
  iceberg::Type shape_;
  int64_t bytes_ = 0;
  std::vector<std::string> statements_;
};

}  // namespace tarn::source
