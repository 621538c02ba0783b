#pragma once

#include "project/test_call.h"

// The expectations of Great Expectations, and those of dbt_expectations, which has most of them under the same names.
namespace tarn::project {

/// By their names in lower case.
const TestTranslations& expectations(bool is_dbt);

// Their three kinds.
void add_row_expectations(TestTranslations& tests, bool is_dbt);
void add_aggregate_expectations(TestTranslations& tests, bool is_dbt);
void add_schema_expectations(TestTranslations& tests, bool is_dbt);

/// `min_value` and `max_value`, of which one may be absent, and whether they are strict.
struct Bounds {
  std::optional<std::string> low;
  std::optional<std::string> high;
  bool includes_low = true;
  bool includes_high = true;

  static Bounds read(TestCall& call);
  /// `value` alone.
  static Bounds read_exact(TestCall& call);

  std::string hold_for(std::string_view expression) const {
    return sql_between(expression, low, high, includes_low, includes_high);
  }
  /// Nothing unless they are numbers.
  std::optional<Range> range() const;
};

}  // namespace tarn::project
