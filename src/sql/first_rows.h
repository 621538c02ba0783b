#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sql/result.h"

namespace tarn::sql {

/// The start of a result, for a reader that can take only so much.
struct FirstRows {
  struct Column {
    std::string name;  // distinct
    std::string type;  // DuckDB's
    bool is_number = false;
  };
  struct Cell {
    std::optional<std::string> text;
    /// A string for a cell that was cut short, and for one that has a decimal with more digits than a double keeps.
    std::string json;
  };
  struct Bounds {
    size_t rows = 0;
    size_t bytes = 0;       // of all cells; the row that passes it is the last
    size_t cell_bytes = 0;  // a longer one ends in an ellipsis, as does one above its column's share of `bytes`
  };

  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  bool has_more = false;
};

/// Reads no further than it must.
FirstRows read_first_rows(Result& result, const FirstRows::Bounds& bounds);

}  // namespace tarn::sql
