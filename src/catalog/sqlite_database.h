#pragma once

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

struct sqlite3;

namespace tarn::catalog {

/// One connection to a SQLite file, for one thread at a time. Its errors name the file.
/// It keeps the rollback journal, which every other client of the file supports on every file system.
class SqliteDatabase {
 public:
  using Parameters = std::initializer_list<std::string_view>;
  using Row = std::vector<std::string>;  // a null is empty

  /// Makes the file and its folders if they are not there.
  explicit SqliteDatabase(const std::filesystem::path& file);

  /// Runs one statement. Values go in `parameters`, never in `sql`.
  std::vector<Row> query(std::string_view sql, Parameters parameters = {});
  /// Likewise, and gives the number of rows that it changed.
  int update(std::string_view sql, Parameters parameters = {});

  bool is_in_transaction() const;
  /// Ends the open transaction, if there is one.
  void roll_back() noexcept;

 private:
  Error last_error() const;

  std::filesystem::path file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace tarn::catalog
