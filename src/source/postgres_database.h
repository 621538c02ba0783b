#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/type.h"
#include "io/postgres.h"
#include "project/connections.h"

// What tarn asks of a source database's catalog.
namespace tarn::source {

/// A place in the write-ahead log.
using Lsn = uint64_t;

/// "16/B374D848". Anything else is 0.
Lsn parse_lsn(std::string_view text);
std::string format_lsn(Lsn lsn);

/// A connection on which every value has one spelling, whatever the server's and the role's settings.
io::Postgres connect_to_source(const project::DatabaseSource& source,
                               io::Postgres::Protocol protocol = io::Postgres::Protocol::kSql);

struct PostgresColumn {
  int number = 0;
  std::string name;
  uint32_t type = 0;
  int32_t modifier = -1;
  bool fills_old_rows = false;  // if it was added, the rows that were there may have got a value
};

struct PostgresName {
  std::string schema;
  std::string table;

  std::string full() const { return schema + "." + table; }
  std::string sql() const;
  auto operator<=>(const PostgresName&) const = default;
};

/// What the log says of the rows of a table, or of one partition, that are updated or deleted.
struct ReplicaIdentity {
  std::string table;  // as SQL spells it
  bool is_full = false;
  std::vector<std::string> columns;  // none if it has no identity
  bool has_unpublished_column = false;
};

struct PostgresTable {
  PostgresName name;
  uint32_t oid = 0;
  bool is_partitioned = false;
  std::string unfit;  // why it cannot be replicated, if that is plain
  /// Differs once the table has left the publication, even if it is back. Empty while it is not in it.
  std::string membership;
  std::vector<PostgresColumn> columns;  // those that are published
  std::vector<std::string> primary_key;
  bool is_key_deferrable = false;
  std::vector<ReplicaIdentity> identities;  // one of each kind

  /// Differs when the values of stored rows may have changed with no event. Only columns up to `last_number` count.
  std::string shape_signature(int last_number) const;
};

struct SlotStatus {
  Lsn confirmed = 0;
  bool is_active = false;
  bool is_lost = false;  // the server has removed log that it needs
  int64_t lag_bytes = 0;
  int64_t retained_bytes = 0;

  const char* state() const { return is_lost ? "lost" : is_active ? "streaming" : "idle"; }
};

/// None of its look-ups takes a lock, so none waits for a migration.
class PostgresDatabase {
 public:
  /// `source` must outlive it.
  explicit PostgresDatabase(const project::DatabaseSource& source);

  io::Postgres& connection() { return connection_; }

  /// Throws unless the server can decode its log.
  void check_settings();
  /// How far the log is on disk.
  Lsn flushed();
  std::optional<SlotStatus> slot();
  /// What a server process of this role is waiting for, in lower case; empty if it is at work.
  std::string wait_event(const std::string& process_id);
  bool has_table(uint32_t oid);

  /// The tables that can be named in a table file.
  std::vector<PostgresName> list_tables();
  /// Those of them that exist.
  std::map<PostgresName, PostgresTable> describe(const std::vector<PostgresName>& names);
  /// Makes the publication if need be.
  void publish(const PostgresName& name);

  /// What Iceberg has no type for is a string.
  iceberg::Type type_of(uint32_t type, int32_t modifier);
  iceberg::Type shape_of(const std::vector<PostgresColumn>& columns);

 private:
  const project::DatabaseSource& source_;
  io::Postgres connection_;
  std::map<std::pair<uint32_t, int32_t>, iceberg::Type> types_;
};

}  // namespace tarn::source
