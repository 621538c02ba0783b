#pragma once

#include <functional>

#include "quality/checked_table.h"
#include "quality/finding.h"

namespace tarn::quality {

/// What a row-level measure finds in some rows.
struct Tally {
  double at_fault = 0;
  double among = 0;
  std::string rows_at_fault;  // a query
  std::string breakdown;      // of those at fault, for people; it may be empty
};

struct RowMeasure {
  project::Scale scale = project::Scale::kCount;
  /// Nothing while it waits for figures. It never finds more at fault in a part of the table than in the whole.
  std::function<std::optional<Tally>(Scope)> tally;
  /// What it counts, if not rows.
  std::string_view noun;
};

/// A query for the columns of `source`, a part of the table, that best show its rows.
std::string select_samples(const project::Check& check, const CheckedTable& table, const std::string& source);

/// What a tally comes to. `row` is what to call the rows that it is taken among.
Finding finding_of(const RowMeasure& measure, const project::Check& check, const Tally& tally, std::string_view row);

/// The whole table's verdict, read from as few rows as decide it. In a gate, old rows alone do not fail it.
Assessment assess_rows(const RowMeasure& measure, const project::Check& check, CheckedTable& table);

}  // namespace tarn::quality
