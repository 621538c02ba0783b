#include "sql/plan_lineage.h"

#include <algorithm>
#include <duckdb/function/scalar/struct_utils.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_unnest_expression.hpp>
#include <duckdb/planner/expression/bound_window_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <ranges>
#include <set>
#include <span>

#include "base/text.h"
#include "sql/plan_columns.h"

namespace tarn::sql {
namespace {

/// What is wanted of a value, and what for.
struct Demand {
  ColumnUse use = ColumnUse::kIdentity;
  std::vector<duckdb::idx_t> fields;  // the struct fields that are taken out of it, the outermost last

  /// Of something that the value is computed from in this way.
  Demand through(ColumnUse step) const {
    return {is_direct(use) ? std::max(use, step) : use,
            step == ColumnUse::kIdentity ? fields : std::vector<duckdb::idx_t>()};
  }
  auto operator<=>(const Demand&) const = default;
};

std::string field_path(const duckdb::LogicalType& column_type, const Demand& demand) {
  std::vector<std::string> names;
  const duckdb::LogicalType* type = &column_type;
  for (const duckdb::idx_t field : demand.fields | std::views::reverse) {
    while (type->id() == duckdb::LogicalTypeId::LIST) type = &duckdb::ListType::GetChildType(*type);
    if (type->id() != duckdb::LogicalTypeId::STRUCT) break;
    names.push_back(duckdb::StructType::GetChildName(*type, field));
    type = &duckdb::StructType::GetChildType(*type, field);
  }
  return join(names, ".");
}

/// Finds the scanned columns that some sources lead to. It visits a column once for each demand, which ends recursion.
class InputSearch {
 public:
  explicit InputSearch(const PlanColumns& plan) : plan_(plan) {}

  std::vector<ColumnInput> from(std::span<const PlanSource> sources) && {
    for (const PlanSource& source : sources) follow(source, {});
    while (!waiting_.empty()) {
      const Visit next = std::move(waiting_.back());
      waiting_.pop_back();
      visit({next.table, next.column}, next.demand);
    }
    return {found_.begin(), found_.end()};
  }

 private:
  struct Visit {
    duckdb::idx_t table = 0;
    duckdb::idx_t column = 0;
    Demand demand;

    auto operator<=>(const Visit&) const = default;
  };

  void visit(const duckdb::ColumnBinding& binding, const Demand& demand) {
    if (const auto scanned = plan_.scanned.find(binding); scanned != plan_.scanned.end()) {
      take(scanned->second, demand);
    } else if (const auto computed = plan_.computed.find(binding); computed != plan_.computed.end()) {
      for (const PlanSource& source : computed->second) follow(source, demand);
    } else {
      take_everything(demand);
    }
  }

  void take(const ScannedColumn& column, const Demand& demand) {
    found_.insert({column.table, column.name, field_path(column.type, demand), demand.use});
  }

  /// The safe answer for a part of a plan that is not understood.
  void take_everything(const Demand& demand) {
    for (const auto& [binding, column] : plan_.scanned) take(column, demand.through(ColumnUse::kTransformation));
  }

  void follow(const PlanSource& source, const Demand& demand) {
    if (const auto* binding = std::get_if<duckdb::ColumnBinding>(&source.what)) {
      follow(*binding, demand.through(source.use));
    } else {
      follow(*std::get<const duckdb::Expression*>(source.what), demand.through(source.use));
    }
  }

  void follow(const duckdb::ColumnBinding& binding, const Demand& demand) {
    Visit next{binding.table_index, binding.column_index, demand};
    if (seen_.insert(next).second) waiting_.push_back(std::move(next));
  }

  void follow(const duckdb::Expression& expression, const Demand& demand) {
    using enum duckdb::ExpressionClass;
    switch (expression.GetExpressionClass()) {
      case BOUND_COLUMN_REF: return follow(expression.Cast<duckdb::BoundColumnRefExpression>().binding, demand);
      case BOUND_FUNCTION: return follow_function(expression.Cast<duckdb::BoundFunctionExpression>(), demand);
      case BOUND_AGGREGATE: return follow_aggregate(expression.Cast<duckdb::BoundAggregateExpression>(), demand);
      case BOUND_WINDOW: return follow_window(expression.Cast<duckdb::BoundWindowExpression>(), demand);
      case BOUND_UNNEST:
        return follow(*expression.Cast<duckdb::BoundUnnestExpression>().child,
                      {demand.through(ColumnUse::kTransformation).use, demand.fields});
      case BOUND_SUBQUERY: return take_everything(demand);  // the binder turns them into joins
      default: return follow_operands(expression, demand);
    }
  }

  void follow_operands(const duckdb::Expression& expression, const Demand& demand) {
    duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const duckdb::Expression& operand) {
      follow(operand, demand.through(ColumnUse::kTransformation));
    });
  }

  /// The columns that a lambda captures are among its function's operands.
  void follow_function(const duckdb::BoundFunctionExpression& call, Demand demand) {
    const std::string& name = call.function.name;
    const bool extracts = name == "struct_extract" || name == "struct_extract_at" || name == "array_extract";
    if (extracts && call.children.front()->return_type.id() == duckdb::LogicalTypeId::STRUCT && call.bind_info) {
      demand.fields.push_back(call.bind_info->Cast<duckdb::StructExtractBindData>().index);
      follow(*call.children.front(), demand);
    } else if ((name == "struct_pack" || name == "row") && !demand.fields.empty()) {
      const duckdb::idx_t field = demand.fields.back();
      demand.fields.pop_back();
      follow(*call.children[field], demand);
    } else {
      follow_operands(call, demand);
    }
  }

  void follow_aggregate(const duckdb::BoundAggregateExpression& aggregate, const Demand& demand) {
    const Demand aggregated = demand.through(ColumnUse::kAggregation);
    for (const auto& operand : aggregate.children) follow(*operand, aggregated);
    if (aggregate.filter) follow(*aggregate.filter, aggregated);
    if (!aggregate.order_bys) return;
    for (const auto& order : aggregate.order_bys->orders) follow(*order.expression, demand.through(ColumnUse::kSort));
  }

  void follow_window(const duckdb::BoundWindowExpression& window, const Demand& demand) {
    const Demand value = demand.through(window.aggregate ? ColumnUse::kAggregation : ColumnUse::kTransformation);
    const Demand frame = demand.through(ColumnUse::kWindow);
    for (const auto& operand : window.children) follow(*operand, value);
    for (const auto* operand : {window.filter_expr.get(), window.offset_expr.get(), window.default_expr.get()}) {
      if (operand != nullptr) follow(*operand, value);
    }
    for (const auto& partition : window.partitions) follow(*partition, frame);
    for (const auto& order : window.orders) follow(*order.expression, frame);
    for (const auto& order : window.arg_orders) follow(*order.expression, frame);
    for (const auto* bound : {window.start_expr.get(), window.end_expr.get()}) {
      if (bound != nullptr) follow(*bound, frame);
    }
  }

  const PlanColumns& plan_;
  std::set<Visit> seen_;
  std::vector<Visit> waiting_;
  std::set<ColumnInput> found_;
};

}  // namespace

QueryLineage trace_select(duckdb::ClientContext& context, duckdb::SQLStatement& select) {
  const auto binder = duckdb::Binder::CreateBinder(context);
  duckdb::BoundStatement bound = binder->Bind(select);
  const PlanColumns plan = index_plan(*bound.plan);
  const auto outputs = bound.plan->GetColumnBindings();
  QueryLineage lineage{.row_inputs = InputSearch(plan).from(plan.row_sources)};
  for (size_t i = 0; i < bound.names.size(); ++i) {
    const PlanSource output{outputs[i]};
    lineage.columns.push_back({bound.names[i], InputSearch(plan).from({&output, 1})});
  }
  return lineage;
}

}  // namespace tarn::sql
