#include "project/expectations.h"

namespace tarn::project {
namespace {

TestTranslations collect_expectations(bool is_dbt) {
  TestTranslations tests;
  add_row_expectations(tests, is_dbt);
  add_aggregate_expectations(tests, is_dbt);
  add_schema_expectations(tests, is_dbt);
  return tests;
}

}  // namespace

const TestTranslations& expectations(bool is_dbt) {
  static const TestTranslations great_expectations = collect_expectations(false);
  static const TestTranslations dbt = collect_expectations(true);
  return is_dbt ? dbt : great_expectations;
}

Bounds Bounds::read(TestCall& call) {
  Arguments& arguments = call.arguments;
  Bounds bounds{.low = call.operand(arguments.take("min_value")),
                .high = call.operand(arguments.take("max_value")),
                .includes_low = !arguments.flag(call.spelling("strict_min", "strictly")),
                .includes_high = !arguments.flag(call.spelling("strict_max", "strictly"))};
  if (!bounds.low && !bounds.high) arguments.problems().add(arguments.place(), "give `min_value`, `max_value` or both");
  return bounds;
}

Bounds Bounds::read_exact(TestCall& call) {
  const auto value = call.operand(call.arguments.require("value"));
  return {value, value};
}

std::optional<Range> Bounds::range() const {
  const Range numbers{low.and_then(parse_number), high.and_then(parse_number), includes_low, includes_high};
  return (low && !numbers.low) || (high && !numbers.high) ? std::nullopt : std::optional(numbers);
}

}  // namespace tarn::project
