#include "project/dqdl_conditions.h"

#include <algorithm>
#include <format>
#include <utility>
#include <variant>

#include "project/check_sql.h"

namespace tarn::project {
namespace {

using OperandKind = DqdlOperand::Kind;

bool has_only(const DqdlCondition& condition, OperandKind kind) {
  return std::ranges::all_of(condition.operands, [&](const DqdlOperand& operand) { return operand.kind == kind; });
}

/// The numbers that the condition names, before any negation.
std::vector<Range> named_ranges(const DqdlCondition& condition) {
  const auto& operands = condition.operands;
  if (condition.comparison == "between") return {{operands[0].number, operands[1].number, false, false}};
  std::vector<Range> ranges;
  for (const DqdlOperand& operand : operands) {
    ranges.push_back(compared_with(condition.comparison, operand.number).value_or(exactly(operand.number)));
  }
  return ranges;
}

Range range_of_rest(const Range& fractions) {
  return {fractions.high.transform(percent_of_rest), fractions.low.transform(percent_of_rest), fractions.includes_high,
          fractions.includes_low};
}

std::string compared_with_operand(const std::string& expression, std::string_view sign, const DqdlOperand& operand) {
  switch (operand.kind) {
    case OperandKind::kNumber: return std::format("{} {} {}", expression, sign, operand.text);
    case OperandKind::kText:
      if (sign == "=") return sql_equals(expression, sql_value(operand.text));
      return std::format("{} {} {}", expression, sign, sql_value(operand.text));
    case OperandKind::kNow:
      return std::format("TRY_CAST({} AS TIMESTAMP) {} {} + to_seconds({})", expression, sign, kSqlNow, operand.number);
    case OperandKind::kNull: return expression + " IS NULL";
    case OperandKind::kEmpty: return sql_as_text(expression) + " = ''";
    default: return sql_matches(expression, R"(\s+)", RegexMatch::kWhole);
  }
}

/// What is wrong with the operands, if anything.
std::optional<std::string> operand_problem(const DqdlCondition& condition, std::optional<OperandKind> kind) {
  if (kind && !has_only(condition, *kind)) {
    return kind == OperandKind::kNumber ? "this rule compares with numbers"
                                        : "this rule compares with durations, such as `24 hours`";
  }
  for (const DqdlOperand& operand : condition.operands) {
    if (!kind && operand.kind == OperandKind::kDuration) return "a duration needs `now()`, as in `(now() - 3 days)`";
    if (operand.kind >= OperandKind::kNull && condition.comparison != "in") {
      return "NULL, EMPTY and WHITESPACES_ONLY go with `=`, `!=`, `in` and `not in`";
    }
  }
  return condition.comparison == "matches" ? regex_problem(condition.operands.front().text) : std::nullopt;
}

}  // namespace

void demand(Check& check, const DqdlCondition& condition, bool measures_rest, Problems& problems) {
  const auto kind = std::holds_alternative<Freshness>(check.measure) ? OperandKind::kDuration : OperandKind::kNumber;
  if (const auto problem = operand_problem(condition, kind)) problems.add(check.place, *problem);
  FailedParts failed;
  for (const Range& named : named_ranges(condition)) {
    const Range range = measures_rest ? range_of_rest(named) : named;
    check.fail_when = condition.is_negated ? range : range.negated();
    failed.parts.push_back(check);
  }
  if (failed.parts.size() == 1) return;
  check.fail_when = condition.is_negated ? above(0) : at_least(static_cast<double>(failed.parts.size()));
  check.measure = std::move(failed);
  check.filter.clear();
}

std::string value_condition(const std::string& expression, const DqdlCondition& condition,
                            std::optional<OperandKind> kind, const Place& place, Problems& problems) {
  if (const auto problem = operand_problem(condition, kind)) problems.add(place, *problem);
  const auto& operands = condition.operands;
  std::string met;
  if (condition.comparison == "in") {
    std::vector<std::string> alternatives{"false"};
    for (const DqdlOperand& operand : operands) alternatives.push_back(compared_with_operand(expression, "=", operand));
    met = std::format("({}) IS TRUE", sql_any(alternatives));
  } else if (condition.comparison == "matches") {
    met = sql_matches(expression, operands.front().text, RegexMatch::kWhole);
  } else if (condition.comparison == "between") {
    met = std::format("{} AND {}", compared_with_operand(expression, ">", operands[0]),
                      compared_with_operand(expression, "<", operands[1]));
  } else {
    met = compared_with_operand(expression, condition.comparison, operands.front());
  }
  return condition.is_negated ? sql_not(met) : met;
}

}  // namespace tarn::project
