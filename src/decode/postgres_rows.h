#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decode/row_builder.h"

namespace tarn::decode {

/// Where an event is in its source's log. A snapshot's rows have the ordinal 0, and a transaction's count from 1.
struct LogPlace {
  uint64_t epoch = 0;
  uint64_t commit_lsn = 0;
  uint64_t ordinal = 0;
  int64_t time_micros = 0;

  Position position() const { return Position::in_log({commit_lsn, ordinal}, ordinal == 0, epoch); }
};

/// Decodes a Postgres table's events while it has one set of columns. What it rejects is stored as JSON.
class PostgresRows {
 public:
  /// `shape` is a struct of those columns. The arguments must outlive it.
  PostgresRows(RowBuilder& rows, const iceberg::Type& shape);

  // `line` counts the events of a read.
  /// A row in COPY's text format.
  void read_copied(std::string_view text, const LogPlace& place, int64_t line);
  /// pgoutput's insert, update or delete, or "T" for a truncate.
  void read_message(std::string_view message, const LogPlace& place, int64_t line);

  /// An event that was rejected before. On false the caller rejects it again.
  bool replay(std::string_view payload);

 private:
  struct Cell {
    char kind = 'n';  // pgoutput's: 'n'ull, 'u'nchanged or 't'ext
    std::string_view text;
  };

  void take(const LogPlace& place, int64_t line);
  bool accept(const LogPlace& place);
  bool has_other_key() const;
  bool put_key();
  bool put_row();
  std::string as_json(const LogPlace& place) const;

  RowBuilder& rows_;
  const iceberg::Type& shape_;
  std::vector<Column*> columns_;  // null for one that the contract does not admit
  std::optional<std::string> unknown_name_;
  std::string unescaped_;

  // The event being read. An image that it lacks is empty.
  Operation operation_ = Operation::kRead;
  std::vector<Cell> before_;
  std::vector<Cell> after_;
};

}  // namespace tarn::decode
