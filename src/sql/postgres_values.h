#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "sql/result.h"

// Values as Postgres's protocol carries them, in its text and its binary format.
namespace tarn::sql {

using PostgresOid = uint32_t;
constexpr PostgresOid kUnspecifiedOid = 0;
constexpr PostgresOid kTextOid = 25;

using PostgresSettings = std::map<std::string, std::string>;

struct PostgresParameter {
  PostgresOid type = kUnspecifiedOid;
  bool is_binary = false;
  std::optional<std::string> bytes;  // none for null
};

/// A list of plain values is an array, any other nested value is `json`, and a type that Postgres lacks is `text`.
struct PostgresColumn {
  std::string name;
  PostgresOid type = kTextOid;
  int16_t size = -1;
  int32_t modifier = -1;
  bool is_binary = false;
};

std::vector<PostgresColumn> postgres_columns(Result& result);

/// A result's rows as the bodies of DataRow messages.
class PostgresRows {
 public:
  /// Each value is cast to its column's type. `result` must outlive it.
  PostgresRows(Result& result, std::vector<PostgresColumn> columns);
  ~PostgresRows();

  /// Appends the next, and says whether there was one. Throws as reading a Result does.
  bool append_row(std::string& out);

 private:
  struct Chunk;

  Result& result_;
  std::vector<PostgresColumn> columns_;
  std::unique_ptr<Chunk> chunk_;
};

}  // namespace tarn::sql
