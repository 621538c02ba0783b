#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

// A user's condition on one table's rows, as far as its text tells. None of this starts a database.
namespace tarn::sql {

/// Columns whose cells stand for other values, as tokens do. A column is given as it is written, with dots.
struct StandIns {
  std::function<bool(const std::string& column)> has_them;
  std::function<std::string(const std::string& column, const std::string& literal)> of;
};

struct Condition {
  struct Equality {
    std::string column;
    std::string literal;  // its text, or its stand-in
  };

  std::string sql;                    // in parentheses, with stand-ins
  std::vector<std::string> columns;   // all that it names outside subqueries
  std::vector<std::string> literals;  // as they are written
  /// If it is made of `=`, IN, AND and OR alone: it holds where all the equalities of one of these do.
  std::vector<std::vector<Equality>> alternatives;
};

/// Throws kUsage, and quotes no literal, unless `text` is one expression. A column with stand-ins may only be compared
/// with literals for equality, or tested for null.
Condition read_condition(const std::string& text, const StandIns& stand_ins);

struct SubstitutedSql {
  std::string sql;  // in parentheses
  bool names_other_columns = false;
};

/// `expression` with `replacement` in place of each column that has one of these names. Throws kSql unless it is one
/// expression.
SubstitutedSql substitute_column(const std::string& expression, std::span<const std::string> names,
                                 const std::string& replacement);

}  // namespace tarn::sql
