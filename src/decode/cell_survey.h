#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "decode/cell_readings.h"
#include "sql/csv_rows.h"

namespace tarn::decode {

/// What a column's cells show about its numbers, or its dates.
struct ColumnHabit {
  Convention convention = Convention::kUnshown;
  bool has_other_cells = false;  // which are of no such family
  bool has_plain_cells = false;
  bool has_fitting_cells = false;
};

/// For each family, the habit of each column.
struct CellSurvey {
  std::array<std::vector<ColumnHabit>, kCellFamilies.size()> habits;

  std::vector<ColumnHabit>& of(CellFamily family) { return habits[static_cast<size_t>(family)]; }
  const std::vector<ColumnHabit>& of(CellFamily family) const { return habits[static_cast<size_t>(family)]; }
};

/// Looks at the first rows of a file. A column has a convention only where some of its cells have no other reading.
/// DuckDB's sniffer cannot say this: it finds no decimal separator, and puts the day first where both orders fit.
CellSurvey survey_cells(sql::CsvRows& rows, size_t width, const project::SourceConfig& source);

/// What a spreadsheet puts in the first cell of a row of sums. The survey leaves it out.
bool is_total_label(std::string_view cell);

}  // namespace tarn::decode
