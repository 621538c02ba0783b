#include <array>
#include <format>
#include <utility>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/expectations.h"

// The expectations that each row meets or misses.
namespace tarn::project {
namespace {

/// Counts the rows that miss, or with `mostly` gives their percentage.
template <typename Rows>
Assertion with_mostly(TestCall& call, Rows rows) {
  const YamlNode* node = call.is_dbt ? nullptr : call.arguments.take("mostly");
  const double mostly = call.arguments.number(node).value_or(1);
  if (node == nullptr || mostly == 1) return {std::move(rows)};
  if (mostly < 0 || mostly > 1) call.arguments.refuse(*node, "a number from 0 to 1");
  rows.scale = Scale::kPercent;
  return {std::move(rows), above(percent_of_rest(mostly))};
}

/// In dbt a row passes if `expected` is null. In Great Expectations it fails, if it is `among` those that count.
Assertion each_row(TestCall& call, const std::string& expected, const std::string& among) {
  if (call.is_dbt) return {FailingRows{sql_not(expected)}};
  return with_mostly(call, FailingRows{std::format("({}) IS NOT TRUE", expected), among});
}

using ValueCondition = std::function<std::string(TestCall& call, const std::string& column)>;

/// An expectation of each value that is not null.
auto each_value(ValueCondition expected) {
  return [expected = std::move(expected)](TestCall& call) {
    const std::string column = call.column();
    return each_row(call, expected(call, column), column + " IS NOT NULL");
  };
}

std::string matches_regex(TestCall& call, const std::string& column, const YamlNode& regex) {
  std::string pattern = call.arguments.text(&regex);
  if (call.is_dbt) {
    call.arguments.ignore({"is_raw"});  // DuckDB's strings always are
    if (call.arguments.word("flags", {"", "c", "i"}) == "i") pattern.insert(0, "(?i)");
  }
  if (const auto problem = regex_problem(pattern)) call.arguments.problems().add(regex.place, *problem);
  return sql_matches(column, pattern, RegexMatch::kAnywhere);
}

std::string matches_like(TestCall& call, const std::string& column, const YamlNode& pattern) {
  const std::string escape = call.is_dbt ? "" : call.optional_text("escape");
  return std::format("{} LIKE {}{}", sql_as_text(column), quote_literal(call.arguments.text(&pattern)),
                     escape.empty() ? "" : " ESCAPE " + quote_literal(escape));
}

ValueCondition matches_patterns(const std::string& key, bool is_negated) {
  return [=](TestCall& call, const std::string& column) {
    std::vector<std::string> conditions;
    const YamlNode* patterns = call.arguments.require(key);
    for (const YamlNode& pattern : call.arguments.items(patterns)) {
      const std::string matches = (key.starts_with("regex") ? matches_regex : matches_like)(call, column, pattern);
      conditions.push_back(is_negated ? sql_not(matches) : matches);
    }
    if (patterns != nullptr && conditions.empty()) call.arguments.refuse(*patterns, "one pattern or more");
    // Great Expectations' negated lists have no `match_on`: no pattern may match.
    const bool has_choice = key.ends_with("_list") && (call.is_dbt || !is_negated);
    const bool needs_all = !has_choice || call.arguments.word("match_on", {"any", "all"}) == "all";
    return needs_all ? sql_all(conditions) : sql_any(conditions);
  };
}

/// The rows that `ignore_row_if` leaves.
std::string rows_not_ignored(TestCall& call, std::span<const std::string> columns, bool is_pair) {
  const std::string_view ignored =
      is_pair ? call.arguments.word("ignore_row_if", {"both_values_are_missing", "either_value_is_missing", "neither"})
              : call.arguments.word("ignore_row_if", {"all_values_are_missing", "any_value_is_missing", "never"});
  if (ignored == "neither" || ignored == "never") return "";
  std::vector<std::string> present;
  for (const std::string& column : columns) present.push_back(column + " IS NOT NULL");
  return ignored.contains("values_are") ? sql_any(present) : sql_all(present);
}

using PairCondition = std::string (*)(TestCall& call, const std::string& a, const std::string& b);

auto each_pair(PairCondition expected) {
  return [=](TestCall& call) {
    const std::array pair{call.column("column_A"), call.column("column_B")};
    return each_row(call, expected(call, pair[0], pair[1]), call.is_dbt ? "" : rows_not_ignored(call, pair, true));
  };
}

std::string pair_is_in_set(TestCall& call, const std::string& a, const std::string& b) {
  std::vector<std::string> pairs{"false"};
  const auto equals = [&](const std::string& column, const YamlNode& value) {
    if (value.kind == YamlNode::Kind::kNull) return column + " IS NULL";
    const std::string text = call.arguments.text(&value);
    return sql_equals(column, call.is_dbt ? text : sql_value(text));
  };
  for (const YamlNode& pair : call.arguments.items(call.arguments.require("value_pairs_set"))) {
    if (pair.children.size() == 2) {
      pairs.push_back(sql_all(std::array{equals(a, pair.children[0]), equals(b, pair.children[1])}));
    } else {
      call.arguments.refuse(pair, "a list of pairs");
    }
  }
  return sql_any(pairs);
}

/// dbt counts the repeated values, and Great Expectations their rows.
Assertion are_unique(TestCall& call, std::vector<std::string> columns, bool skips_nulls) {
  return with_mostly(call,
                     Duplicates{.expressions = std::move(columns),
                                .counted = call.is_dbt ? Duplicates::Counted::kValues : Duplicates::Counted::kRows,
                                .skips_nulls = skips_nulls});
}

Assertion column_is_unique(TestCall& call) {
  const std::string column = call.column();
  if (!call.is_dbt && call.arguments.take("mostly") != nullptr) call.narrow(column + " IS NOT NULL");
  return are_unique(call, {column}, true);
}

Assertion columns_are_unique(TestCall& call) {
  const std::vector<std::string> columns = call.column_list("column_list");
  call.narrow(rows_not_ignored(call, columns, false));
  return are_unique(call, columns, false);
}

Assertion is_unique_within_record(TestCall& call) {
  const std::vector<std::string> columns = call.column_list("column_list");
  std::vector<std::string> differences{"true"};
  for (size_t i = 0; i < columns.size(); ++i) {
    for (size_t j = 0; j < i; ++j) differences.push_back(std::format("{} IS DISTINCT FROM {}", columns[j], columns[i]));
  }
  const std::string among = rows_not_ignored(call, columns, false);
  if (call.is_dbt) call.narrow(among);
  return each_row(call, sql_all(differences), among);
}

Assertion row_sum_equals(TestCall& call) {
  const std::vector<std::string> columns = call.column_list("column_list");
  return each_row(call, std::format("{} = {}", join(columns, " + "), call.number("sum_total")),
                  rows_not_ignored(call, columns, false));
}

Assertion is_in_set(TestCall& call) {
  const std::string column = call.column();
  const std::string listed = sql_in(column, call.values("value_set", "quote_values"));
  // In dbt_expectations a null is outside every set.
  return each_row(call, call.is_dbt ? std::format("({}) IS TRUE", listed) : listed, column + " IS NOT NULL");
}

auto is_monotonic(std::string_view comparison) {
  return [=](TestCall& call) {
    const std::string column = call.column();
    const std::string order = call.optional_text("sort_column");
    std::string expected =
        std::format("present {}{} previous", comparison, call.arguments.flag("strictly", true) ? "" : "=");
    if (const auto step = call.operand(call.arguments.take("step"))) {
      expected += std::format(" AND {} = {}", comparison == ">" ? "present - previous" : "previous - present", *step);
    }
    return call.each_step(column, order.empty() ? column : order, expected, "group_by");
  };
}

void add_value_expectations(TestTranslations& tests) {
  tests["expect_column_values_to_not_be_null"] = [](TestCall& call) {
    const std::string column = call.column();
    return column.starts_with('"') ? with_mostly(call, NullRows{unquoted_name(column)})
                                   : each_row(call, std::format("({}) IS NOT NULL", column), "");
  };
  tests["expect_column_values_to_be_null"] = [](TestCall& call) {
    return each_row(call, call.column() + " IS NULL", "");
  };
  tests["expect_column_values_to_be_unique"] = column_is_unique;
  tests["expect_column_values_to_be_in_set"] = is_in_set;
  tests["expect_column_values_to_not_be_in_set"] = each_value([](TestCall& call, const std::string& column) {
    return sql_not(sql_in(column, call.values("value_set", "quote_values")));
  });
  tests["expect_column_values_to_be_between"] =
      each_value([](TestCall& call, const std::string& column) { return Bounds::read(call).hold_for(column); });
  tests["expect_column_value_lengths_to_be_between"] = each_value(
      [](TestCall& call, const std::string& column) { return Bounds::read(call).hold_for(sql_length(column)); });
  tests["expect_column_value_lengths_to_equal"] = each_value(
      [](TestCall& call, const std::string& column) { return Bounds::read_exact(call).hold_for(sql_length(column)); });
  for (const char* key : {"regex", "regex_list", "like_pattern", "like_pattern_list"}) {
    tests[std::format("expect_column_values_to_match_{}", key)] = each_value(matches_patterns(key, false));
    tests[std::format("expect_column_values_to_not_match_{}", key)] = each_value(matches_patterns(key, true));
  }
}

}  // namespace

void add_row_expectations(TestTranslations& tests, bool is_dbt) {
  add_value_expectations(tests);
  tests["expect_column_pair_values_to_be_equal"] =
      each_pair([](TestCall& /*call*/, const std::string& a, const std::string& b) { return a + " = " + b; });
  tests["expect_column_pair_values_a_to_be_greater_than_b"] =
      each_pair([](TestCall& call, const std::string& a, const std::string& b) {
        return a + (call.arguments.flag("or_equal") ? " >= " : " > ") + b;
      });
  tests["expect_column_pair_values_to_be_in_set"] = each_pair(pair_is_in_set);
  tests["expect_compound_columns_to_be_unique"] = columns_are_unique;
  tests["expect_select_column_values_to_be_unique_within_record"] = is_unique_within_record;
  if (is_dbt) {
    // Great Expectations' go by the order of the rows, and a table has none.
    tests["expect_column_values_to_be_increasing"] = is_monotonic(">");
    tests["expect_column_values_to_be_decreasing"] = is_monotonic("<");
    return;
  }
  tests["expect_multicolumn_sum_to_equal"] = row_sum_equals;
  tests["expect_column_values_to_match_strftime_format"] = each_value([](TestCall& call, const std::string& column) {
    return std::format("try_strptime({}, {}) IS NOT NULL", sql_as_text(column),
                       quote_literal(call.text("strftime_format")));
  });
  tests["expect_column_values_to_be_json_parseable"] = each_value(
      [](TestCall& /*call*/, const std::string& column) { return std::format("json_valid({})", sql_as_text(column)); });
}

}  // namespace tarn::project
