#include <algorithm>
#include <format>
#include <utility>

#include "base/text.h"
#include "project/expectations.h"

// The expectations of a whole column or table.
namespace tarn::project {
namespace {

/// Measures the aggregate itself where it can. Otherwise it counts failures, as dbt does.
Assertion is_within(TestCall& call, const std::string& aggregate, const Bounds& bounds) {
  const auto range = bounds.range();
  const bool is_never_null = aggregate.starts_with("count(");
  if (!range ||
      (call.is_dbt && (!is_never_null || call.needs_exact_count || call.arguments.take("group_by") != nullptr))) {
    return call.each_group(bounds.hold_for(aggregate), "group_by");
  }
  return {aggregate == "count(*)" ? Measure(RowCount{}) : Aggregate{aggregate}, range->negated()};
}

/// `pattern` is SQL with `{0}` for the column.
auto aggregate_is_between(std::string_view pattern) {
  return [=](TestCall& call) {
    const std::string column = call.column();
    return is_within(call, std::vformat(pattern, std::make_format_args(column)), Bounds::read(call));
  };
}

Assertion quantile_is_between(TestCall& call) {
  const std::string column = call.column();
  return is_within(call, std::format("quantile_cont({}, {})", column, call.number("quantile")), Bounds::read(call));
}

Assertion quantiles_are_between(TestCall& call) {
  const std::string column = call.column();
  call.arguments.ignore({"allow_relative_error"});  // they are exact
  const YamlNode* node = call.arguments.require("quantile_ranges");
  Arguments lists(node, "`quantile_ranges`", call.arguments.place(), call.arguments.problems());
  const auto quantiles = lists.items(lists.require("quantiles"));
  const auto ranges = lists.items(lists.require("value_ranges"));
  lists.refuse_rest();
  const auto bound = [&](const YamlNode& item) {
    return call.operand(item.kind == YamlNode::Kind::kNull ? nullptr : &item);
  };
  std::vector<std::string> conditions{"true"};
  for (size_t i = 0; i < std::max(quantiles.size(), ranges.size()); ++i) {
    if (quantiles.size() != ranges.size() || ranges[i].children.size() != 2) {
      lists.problems().add(lists.place(), "`value_ranges` needs one [low, high] for each of `quantiles`");
      break;
    }
    const std::string quantile = std::format("quantile_disc({}, {})", column, lists.number(&quantiles[i]).value_or(0));
    conditions.push_back(sql_between(quantile, bound(ranges[i].children[0]), bound(ranges[i].children[1])));
  }
  return call.each_group(sql_all(conditions), "");
}

/// Counts the column's values that the set lacks, the set's that the column lacks, or both.
auto distinct_values(bool must_be_in_set, bool must_contain_set) {
  return [=](TestCall& call) -> Assertion {
    const std::string column = call.column();
    const std::vector<std::string> values = call.values("value_set", "quote_values");
    std::vector<std::string> counts{"0"};
    if (must_be_in_set) {
      counts.push_back(std::format("count(DISTINCT {}) FILTER (NOT ({}))", column, sql_in(column, values)));
      if (call.is_dbt) counts.push_back(std::format("least(count(*) - count({}), 1)", column));
    }
    if (must_contain_set) {
      std::vector<std::string> found;
      for (const std::string& value : values) {
        found.push_back(std::format("count(*) FILTER ({})", sql_equals(column, value)));
      }
      counts.push_back(std::format("len(list_filter([{}], lambda n: n = 0))", join(found, ", ")));
    }
    return {Aggregate{join(counts, " + ")}};
  };
}

Assertion most_common_is_in_set(TestCall& call) {
  const std::string column = call.column();
  const std::string listed = sql_in("common", call.values("value_set", "quote_values"));
  const std::string expected = call.arguments.flag("ties_okay") ? std::format("bool_or({})", listed)
                                                                : std::format("count(*) = 1 AND bool_and({})", listed);
  return {
      QueryValue{std::format("SELECT CAST(({0}) IS NOT TRUE AS INTEGER) FROM (SELECT {1} AS common FROM {2} WHERE "
                             "{1} IS NOT NULL GROUP BY 1 QUALIFY rank() OVER (ORDER BY count(*) DESC) = 1)",
                             expected, column, call.rows())}};
}

Assertion row_counts_are_equal(TestCall& call) {
  Reconciliation counts{.expression = "count(*)",
                        .other_table = call.other_table(call.spelling("other_table_name", "compare_model")),
                        .other_expression = "count(*)"};
  if (call.is_dbt) {
    counts.other_expression += " * " + call.operand(call.arguments.take("factor")).value_or("1");
    counts.other_filter = call.optional_text("compare_row_condition");
    if (counts.other_filter.empty()) counts.other_filter = call.optional_text("row_condition");
  }
  return {std::move(counts), above(0)};
}

Assertion aggregates_are_equal(TestCall& call) {
  const auto either = [&](const std::string& key) {
    const std::string other = call.optional_text("compare_" + key);
    return other.empty() ? call.optional_text(key) : other;
  };
  const auto tolerance = call.arguments.number(call.arguments.take("tolerance"));
  return {Reconciliation{.expression = call.text("expression"),
                         .other_table = call.other_table("compare_model"),
                         .other_expression = either("expression"),
                         .other_filter = either("row_condition")},
          above(tolerance.value_or(0))};
}

/// `bounds` makes the demand from `value`.
auto distinct_count(Bounds (*bounds)(const Bounds& value)) {
  return [=](TestCall& call) {
    const std::string count = std::format("count(DISTINCT {})", call.column());
    return is_within(call, count, bounds(Bounds::read_exact(call)));
  };
}

void add_dbt_aggregates(TestTranslations& tests) {
  tests["expect_column_quantile_values_to_be_between"] = quantile_is_between;
  tests["expect_column_proportion_of_unique_values_to_be_between"] =
      aggregate_is_between("(count(DISTINCT {0}) / nullif(count({0}), 0))");
  tests["expect_column_distinct_count_to_equal"] = distinct_count([](const Bounds& value) { return value; });
  tests["expect_column_distinct_count_to_be_greater_than"] =
      distinct_count([](const Bounds& value) { return Bounds{.low = value.low, .includes_low = false}; });
  tests["expect_column_distinct_count_to_be_less_than"] =
      distinct_count([](const Bounds& value) { return Bounds{.high = value.high, .includes_high = false}; });
  tests["expect_table_row_count_to_equal_other_table_times_factor"] = row_counts_are_equal;
  tests["expect_table_aggregation_to_equal_other_table"] = aggregates_are_equal;
  tests["expect_column_values_to_have_consistent_casing"] = [](TestCall& call) {
    // Its macro counts a null on one side only, so a null fails.
    const std::string column = call.column();
    return call.each_group(
        std::format("count(DISTINCT {0}) = count(DISTINCT lower({0})) AND count({0}) = count(*)", column), "group_by");
  };
  tests["expect_row_values_to_have_recent_data"] = [](TestCall& call) {
    const std::string column = call.column();
    call.narrow(std::format("CAST({} AS TIMESTAMP) <= {}", column, kSqlNow));
    return recent_data(call, column);
  };
}

}  // namespace

void add_aggregate_expectations(TestTranslations& tests, bool is_dbt) {
  tests["expect_table_row_count_to_be_between"] = [](TestCall& call) {
    return is_within(call, "count(*)", Bounds::read(call));
  };
  tests["expect_table_row_count_to_equal"] = [](TestCall& call) {
    return is_within(call, "count(*)", Bounds::read_exact(call));
  };
  tests["expect_table_row_count_to_equal_other_table"] = row_counts_are_equal;
  tests["expect_column_min_to_be_between"] = aggregate_is_between("min({0})");
  tests["expect_column_max_to_be_between"] = aggregate_is_between("max({0})");
  tests["expect_column_sum_to_be_between"] = aggregate_is_between("sum({0})");
  tests["expect_column_mean_to_be_between"] = aggregate_is_between("avg({0})");
  tests["expect_column_median_to_be_between"] = aggregate_is_between("median({0})");
  tests["expect_column_stdev_to_be_between"] = aggregate_is_between("stddev_samp({0})");
  tests["expect_column_unique_value_count_to_be_between"] = aggregate_is_between("count(DISTINCT {0})");
  tests["expect_column_distinct_values_to_be_in_set"] = distinct_values(true, false);
  tests["expect_column_distinct_values_to_contain_set"] = distinct_values(false, true);
  tests["expect_column_distinct_values_to_equal_set"] = distinct_values(true, true);
  if (is_dbt) {
    add_dbt_aggregates(tests);
    return;
  }
  tests["expect_column_quantile_values_to_be_between"] = quantiles_are_between;
  tests["expect_column_most_common_value_to_be_in_set"] = most_common_is_in_set;
  tests["expect_column_proportion_of_unique_values_to_be_between"] =
      aggregate_is_between("count(DISTINCT {0}) / greatest(count({0}), 1)");
  tests["expect_column_proportion_of_non_null_values_to_be_between"] =
      aggregate_is_between("count({0}) / greatest(count(*), 1)");
}

}  // namespace tarn::project
