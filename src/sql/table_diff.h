#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sql/engine.h"
#include "sql/table_version.h"

namespace tarn::sql {

struct DiffRequest {
  catalog::Table table;
  std::optional<std::string> from;  // a snapshot's id, a branch or a tag; none for the empty table
  std::string to;
  std::vector<std::string> key;      // without one, rows are only added and removed
  std::vector<std::string> ignored;  // columns that are neither compared nor shown
};

/// A column in the two versions. One of them may lack it.
struct DiffColumn {
  const iceberg::Field* before = nullptr;
  const iceberg::Field* after = nullptr;
  bool is_key = false;
  int64_t changed_rows = 0;

  bool is_in_both() const { return before != nullptr && after != nullptr; }
  const std::string& name() const { return (after != nullptr ? after : before)->name; }
};

struct DiffCounts {
  int64_t added = 0;
  int64_t removed = 0;
  int64_t changed = 0;
};

enum class DiffRows {
  kAdded,
  kRemoved,
  kChanged,       // `key`, the `columns` that differ, and the `old` and `new` rows
  kChangedCells,  // the key's columns, then `column`, `old` and `new` as text
};

/// Compares two versions of a table by the columns that both have, and reads only the files that differ. A key's row is
/// changed if just one of its rows went and just one came.
class TableDiff {
 public:
  /// `engine` has the table pinned, and must outlive this. Throws kNotFound for a version, and kUsage for a key's
  /// column.
  TableDiff(Engine& engine, DiffRequest request);

  const TableVersion& before() const { return before_; }
  const TableVersion& after() const { return after_; }
  const std::vector<DiffColumn>& columns() const { return columns_; }
  const DiffCounts& counts() const { return counts_; }

  /// The first `limit` such rows, in the key's order.
  std::string sample(DiffRows rows, int64_t limit, const PrintOptions& options);
  /// Likewise, as a JSON array of objects in which every cell is text or null, so that no parser loses a digit.
  std::string sample_as_text(DiffRows rows, int64_t limit);

 private:
  void compare();
  void count();
  std::string print(const std::string& query, const PrintOptions& options);
  std::string sample_query(DiffRows rows, int64_t limit) const;

  Engine& engine_;
  DiffRequest request_;
  TableVersion after_;
  TableVersion before_;
  std::vector<DiffColumn> columns_;
  DiffCounts counts_;
};

}  // namespace tarn::sql
