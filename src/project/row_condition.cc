#include "project/row_condition.h"

#include <re2/re2.h>

#include <format>
#include <optional>
#include <vector>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/check_sql.h"
#include "project/spark_sql.h"

namespace tarn::project {
namespace {

/// Reads comparisons joined by `and`, `or` and `not`, as pandas writes them or with `col("name")`.
class ConditionText {
 public:
  explicit ConditionText(std::string_view text) : rest_(text) {}

  std::optional<std::string> sql() {
    static const RE2 opening(R"(\s*(\(|~|not\b))");
    static const RE2 closing(R"(\s*\))");
    static const RE2 connective(R"(\s*(&|\||and\b|or\b))");
    std::string result;
    int depth = 0;
    for (std::string word;;) {
      while (RE2::Consume(&rest_, opening, &word)) {
        result += word == "(" ? "(" : "NOT ";
        depth += word == "(" ? 1 : 0;
      }
      const auto test = comparison();
      if (!test) return std::nullopt;
      result += *test;
      for (; depth > 0 && RE2::Consume(&rest_, closing); --depth) result += ')';
      if (!RE2::Consume(&rest_, connective, &word)) break;
      result += word == "&" || word == "and" ? " AND " : " OR ";
    }
    return depth == 0 && trim(rest_).empty() ? std::optional(result) : std::nullopt;
  }

 private:
  /// As in pandas, it is never null: a missing value equals nothing.
  std::optional<std::string> comparison() {
    static const RE2 nullity(R"((?i)\.(not|is)(?:null|na)\(\))");
    static const RE2 membership(R"(\s*(not\s+in|in|\.isin\()\s*\[)");
    static const RE2 sign(R"(\s*(==|!=|<=|>=|<|>))");
    const bool is_pandas = !trim(rest_).starts_with("col(");
    const auto left = operand();
    std::string word;
    if (!left) return std::nullopt;
    if (RE2::Consume(&rest_, nullity, &word)) {
      return std::format("({} IS {}NULL)", *left, equal_ignoring_case(word, "not") ? "NOT " : "");
    }
    if (RE2::Consume(&rest_, membership, &word)) {
      const auto values = list(word.ends_with('('));
      if (!values) return std::nullopt;
      return std::format("(({}) IS {}TRUE)", sql_in(*left, *values), word.starts_with("not") ? "NOT " : "");
    }
    const auto right = RE2::Consume(&rest_, sign, &word) ? operand() : std::nullopt;
    if (!right) return std::nullopt;
    return std::format("(({} {} {}) IS {})", *left, word, *right, is_pandas && word == "!=" ? "NOT FALSE" : "TRUE");
  }

  std::optional<std::vector<std::string>> list(bool is_in_call) {
    static const RE2 comma(R"(\s*,)");
    static const RE2 end(R"(\s*\])");
    static const RE2 end_of_call(R"(\s*\]\s*\))");
    std::vector<std::string> values;
    for (auto value = operand(); value; value = RE2::Consume(&rest_, comma) ? operand() : std::nullopt) {
      values.push_back(*value);
    }
    return RE2::Consume(&rest_, is_in_call ? end_of_call : end) ? std::optional(values) : std::nullopt;
  }

  std::optional<std::string> operand() {
    static const RE2 constant(R"(\s*([+-]?\d+(?:\.\d*)?(?:[eE][+-]?\d+)?|True\b|False\b))");
    static const RE2 text(R"re(\s*(?:date\(["']([^"'\\]*)["']\)|"([^"\\]*)"|'([^'\\]*)'))re");
    static const RE2 name(R"re(\s*(?:col\("([^"]*)"\)|`([^`]*)`|([\pL_][\pL\d_]*)))re");
    std::string first;
    std::string second;
    std::string third;
    if (RE2::Consume(&rest_, constant, &first)) return first;
    if (RE2::Consume(&rest_, text, &first, &second, &third)) return quote_literal(first + second + third);
    if (RE2::Consume(&rest_, name, &first, &second, &third)) return quote_identifier(first + second + third);
    return std::nullopt;
  }

  std::string_view rest_;
};

std::string condition_from_text(const YamlNode* node, const Arguments& arguments) {
  const auto sql = ConditionText(arguments.text(node)).sql();
  if (!sql && node != nullptr) {
    arguments.refuse(*node, R"(comparisons joined by `and` or `or`, such as `age >= 18 and country == "DE"`)");
  }
  return sql.value_or("");
}

std::string condition_column(Arguments& condition, std::string_view key) {
  Arguments column(condition.require(key), std::format("`{}`", key), condition.place(), condition.problems());
  return quote_identifier(column.text(column.require("name")));
}

std::string compared_condition(Arguments& condition, bool is_with_column) {
  const std::string column = condition_column(condition, "column");
  condition.require("operator");
  const std::string_view sign = condition.word("operator", {"==", "!=", "<", "<=", ">", ">=", "in", "not_in"});
  if (is_with_column) return std::format("{} {} {}", column, sign, condition_column(condition, "other_column"));
  const YamlNode* parameter = condition.require("parameter");
  if (sign.ends_with("in")) {
    std::vector<std::string> values;
    for (const std::string& value : condition.texts(parameter)) values.push_back(sql_value(value));
    return sign == "in" ? sql_in(column, values) : sql_not(sql_in(column, values));
  }
  const std::string value = condition.text(parameter);
  if (sign == "==") return sql_equals(column, sql_value(value));
  if (sign == "!=") return sql_not(sql_equals(column, sql_value(value)));
  return std::format("{} {} {}", column, sign, parse_number(value) ? value : sql_value(value));
}

std::string condition_from_map(const YamlNode& node, Problems& problems) {
  Arguments condition(&node, "a row condition", node.place, problems);
  const std::string_view type =
      condition.word("type", {"comparison", "column_comparison", "nullity", "and", "or", "pass_through"});
  std::string sql;
  if (type == "and" || type == "or") {
    std::vector<std::string> parts;
    for (const YamlNode& part : condition.items(condition.require("conditions"))) {
      parts.push_back(condition_from_map(part, problems));
    }
    sql = type == "and" ? sql_all(parts) : sql_any(parts);
  } else if (type == "nullity") {
    sql = condition_column(condition, "column") + (condition.flag("is_null") ? " IS NULL" : " IS NOT NULL");
  } else if (type == "pass_through") {
    sql = condition_from_text(condition.require("pass_through_filter"), condition);
  } else {
    sql = compared_condition(condition, type == "column_comparison");
  }
  condition.refuse_rest();
  return sql;
}

}  // namespace

std::string read_row_condition(Arguments& arguments) {
  const std::string_view parser = arguments.word(
      "condition_parser", {"pandas", "python", "spark", "great_expectations", "great_expectations__experimental__"});
  const YamlNode* node = arguments.take("row_condition");
  if (node == nullptr) return "";
  if (node->kind == YamlNode::Kind::kMap) return condition_from_map(*node, arguments.problems());
  return parser == "spark" ? from_spark_sql(arguments.text(node)) : condition_from_text(node, arguments);
}

}  // namespace tarn::project
