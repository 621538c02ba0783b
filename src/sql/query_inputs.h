#pragma once

#include <string>
#include <vector>

// What can be told from SQL's text. None of this starts a database.
namespace tarn::sql {

/// A table as a query spells it. The parts that it leaves out are empty.
struct TableMention {
  std::string database;
  std::string space;
  std::string name;
  bool travels = false;  // it has an AT clause

  bool operator==(const TableMention&) const = default;
};

struct QueryInputs {
  std::vector<TableMention> tables;  // in order of appearance; a CTE is no table
  /// Whatever else gives it rows that can change: files, and table functions such as `read_csv()`.
  std::vector<std::string> others;
};

/// Whether its rows follow from its arguments alone.
bool is_pure_table_function(const std::string& name);

/// Throws kSql unless `query` is one SELECT.
QueryInputs find_inputs(const std::string& query);

/// Whether the last thing in `text` is a semicolon that is not in quotes or a comment.
bool ends_statement(const std::string& text);

}  // namespace tarn::sql
