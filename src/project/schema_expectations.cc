#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "project/expectations.h"
#include "project/odcs_types.h"

// The expectations of a table's columns and their types.
namespace tarn::project {
namespace {

constexpr double kFarthestExpectedColumn = 1e6;

/// The Iceberg types of the kind that a type of pandas, Spark or a database is of. None if it is unknown.
std::vector<std::string> types_like(const std::string& name) {
  // The kinds of several types, with those of their names that types_named() does not know.
  static const std::array<std::pair<RE2, std::vector<std::string>>, 8> kinds{{
      {R"(u?(tiny|small|medium|big|byte)?int(eger|_|\d+)?|long|byte)", {"int", "long"}},
      {R"(float(_|\d+)?|double(_precision)?)", {"float", "double"}},
      {"number", {"decimal", "int", "long"}},
      {"str(ing)?_?|object_?|unicode|ntext", {"string"}},
      {"bool_|bit", {"boolean"}},
      {R"((timestamp|datetime).*)", {"timestamp", "timestamptz", "timestamp_ns", "timestamptz_ns"}},
      {"binary", {"binary", "fixed"}},
      {"array", {"list"}},
  }};
  static const RE2 suffix(R"((type)?(\s*\(.*\))?$)");
  std::string bare = lower_case(name);
  RE2::Replace(&bare, suffix, "");
  std::vector<std::string> named = types_named(bare);
  for (const auto& [spellings, types] : kinds) {
    if (RE2::FullMatch(bare, spellings)) return types;
  }
  for (const auto& [spellings, types] : kinds) {
    if (!named.empty() && RE2::FullMatch(named.front(), spellings)) return types;
  }
  return named;
}

auto column_has_type(std::string_view key) {
  return [=](TestCall& call) -> Assertion {
    SchemaFaults::Typed typed{unquoted_name(call.column())};
    const YamlNode* names = call.arguments.require(key);
    // A list often has the names of several back ends, and each passes over those that it does not know.
    for (const std::string& name : call.arguments.texts(names)) {
      for (const std::string& type : types_like(name)) {
        if (!std::ranges::contains(typed.types, type)) typed.types.push_back(type);
      }
    }
    if (names != nullptr && typed.types.empty()) call.arguments.refuse(*names, "a type such as INTEGER or VARCHAR");
    if (!call.is_dbt) call.arguments.ignore({"mostly"});  // all of a column's values have its type
    return {SchemaFaults{.typed = {std::move(typed)}}};
  };
}

std::vector<std::string> listed_columns(TestCall& call, std::string_view key) {
  if (call.is_dbt) call.arguments.ignore({"transform"});  // of case, which never matters
  return call.arguments.texts(call.arguments.require(key));
}

Assertion column_exists(TestCall& call) {
  SchemaFaults demands{.required = {unquoted_name(call.column())}};
  if (call.is_dbt) call.arguments.ignore({"transform"});
  if (const auto index = call.arguments.number(call.arguments.take("column_index"))) {
    const double from_zero = std::clamp(*index - (call.is_dbt ? 1 : 0), 0.0, kFarthestExpectedColumn);
    demands.placed.push_back({demands.required.front(), static_cast<int>(from_zero)});
  }
  return {std::move(demands)};
}

Assertion columns_match_list(TestCall& call) {
  SchemaFaults demands{.required = listed_columns(call, "column_list"), .allows_others = false};
  for (const std::string& name : demands.required)
    demands.placed.push_back({name, static_cast<int>(demands.placed.size())});
  return {std::move(demands)};
}

auto column_count_is(Bounds (*read_bounds)(TestCall&)) {
  return [=](TestCall& call) -> Assertion {
    const auto range = read_bounds(call).range();
    if (!range) call.arguments.problems().add(call.arguments.place(), "a count of columns must be a number");
    return {ColumnCount{}, range.value_or(Range()).negated()};
  };
}

}  // namespace

void add_schema_expectations(TestTranslations& tests, bool is_dbt) {
  tests["expect_column_to_exist"] = column_exists;
  tests["expect_column_values_to_be_of_type"] = column_has_type(is_dbt ? "column_type" : "type_");
  tests["expect_column_values_to_be_in_type_list"] = column_has_type(is_dbt ? "column_type_list" : "type_list");
  tests["expect_table_column_count_to_equal"] = column_count_is(Bounds::read_exact);
  tests["expect_table_column_count_to_be_between"] = column_count_is(Bounds::read);
  tests["expect_table_columns_to_match_ordered_list"] = columns_match_list;
  tests["expect_table_columns_to_match_set"] = [](TestCall& call) -> Assertion {
    return {SchemaFaults{.required = listed_columns(call, call.spelling("column_set", "column_list")),
                         .allows_others = !call.is_dbt && !call.arguments.flag("exact_match", true)}};
  };
  if (!is_dbt) return;
  tests["expect_table_columns_to_contain_set"] = [](TestCall& call) -> Assertion {
    return {SchemaFaults{.required = listed_columns(call, "column_list")}};
  };
  tests["expect_table_columns_to_not_contain_set"] = [](TestCall& call) -> Assertion {
    return {SchemaFaults{.forbidden = listed_columns(call, "column_list")}};
  };
}

}  // namespace tarn::project
