#include "sql/repeatability.h"

#include <algorithm>
#include <array>
#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/logical_operator_visitor.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

namespace tarn::sql {
namespace {

/// DuckDB does not mark all of the functions that read the clock.
bool reads_clock(const duckdb::BoundFunctionExpression& call) {
  constexpr std::array<std::string_view, 5> kNames = {"current_date", "current_localtime", "current_localtimestamp",
                                                      "get_current_time", "today"};
  return std::ranges::contains(kNames, call.function.name) ||
         (call.function.name == "age" && call.children.size() == 1);
}

void note_unrepeatable_call(const duckdb::Expression& expression, std::optional<std::string>& found) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_FUNCTION) {
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    // error() is volatile only so that it is not called early. Every scalar subquery has it.
    const bool varies =
        call.function.GetStability() != duckdb::FunctionStability::CONSISTENT && call.function.name != "error";
    if (varies || reads_clock(call)) {
      found = call.function.name + "()";
    }
    if (call.function.HasBindLambdaCallback() && call.bind_info) {
      const auto& body = call.bind_info->Cast<duckdb::ListLambdaBindData>().lambda_expr;
      if (body) note_unrepeatable_call(*body, found);
    }
  }
  duckdb::ExpressionIterator::EnumerateChildren(
      expression, [&](const duckdb::Expression& child) { note_unrepeatable_call(child, found); });
}

}  // namespace

std::optional<std::string> find_unrepeatable(duckdb::LogicalOperator& plan) {
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_SAMPLE) return "a sample";
  if (plan.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
    // The binder has evaluated these, so `current_date` looks like any other date.
    const auto& get = plan.Cast<duckdb::LogicalGet>();
    if (!get.parameters.empty()) return get.function.name + "() in FROM";
  }
  std::optional<std::string> found;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(
      plan, [&](duckdb::unique_ptr<duckdb::Expression>* expression) { note_unrepeatable_call(**expression, found); });
  for (const auto& input : plan.children) {
    if (!found) found = find_unrepeatable(*input);
  }
  return found;
}

}  // namespace tarn::sql
