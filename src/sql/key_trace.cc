#include "sql/key_trace.h"

#include <algorithm>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/operator/list.hpp>
#include <map>
#include <ranges>
#include <utility>

#include "sql/table_scan.h"

// The proof is that of pushing a filter down: if a condition on the key above an operator can be applied to its input
// instead, then each key's rows come from that key's input rows alone.
namespace tarn::sql {
namespace {

using duckdb::ExpressionType;
using duckdb::JoinType;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;
using Substitutions = std::vector<Substitution>;

/// The key, in terms of one operator's output.
struct KeyTrail {
  std::vector<KeyForms> columns;
  std::string obstacle;

  bool is_lost() const { return std::ranges::all_of(columns, &KeyForms::empty); }

  template <typename Step>
  KeyTrail then(Step step, std::string_view why_lost = {}) const {
    if (is_lost()) return *this;
    return {columns | std::views::transform(step) | std::ranges::to<std::vector>(), std::string(why_lost)};
  }
  KeyTrail through(const Substitutions& parts, std::string_view why_lost = {}) const {
    return then([&](const KeyForms& forms) { return rewritten(forms, parts); }, why_lost);
  }
  /// Through an operator that brings together the rows whose `parts` are equal.
  KeyTrail through_groups(const Substitutions& parts, std::string_view why_lost) const {
    return then([&](const KeyForms& forms) { return rewritten_by_equality(forms, parts); }, why_lost);
  }
  KeyTrail given(const Substitutions& equalities) const {
    return then([&](const KeyForms& forms) { return with_equals(forms, equalities); });
  }
  KeyTrail lost_at(std::string_view why) const {
    return then([](const KeyForms&) { return KeyForms(); }, why);
  }
};

std::vector<SharedExpression> output_of(LogicalOperator& step) {
  std::vector<SharedExpression> columns;
  for (const auto& [binding, type] : std::views::zip(step.GetColumnBindings(), step.types)) {
    columns.push_back(std::make_shared<duckdb::BoundColumnRefExpression>(type, binding));
  }
  return columns;
}

std::vector<SharedExpression> copies_of(const duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& expressions) {
  return expressions | std::views::transform([](const auto& one) { return share(one->Copy()); }) |
         std::ranges::to<std::vector>();
}

Substitutions paired(const std::vector<SharedExpression>& from, const std::vector<SharedExpression>& to) {
  Substitutions parts;
  for (const auto& [before, after] : std::views::zip(from, to)) {
    if (before->return_type == after->return_type) parts.push_back({before, after});
  }
  return parts;
}

Substitutions as_they_are(const std::vector<SharedExpression>& parts) { return paired(parts, parts); }

void add_equality(Substitutions& equalities, ExpressionType comparison, const duckdb::Expression& left,
                  const duckdb::Expression& right) {
  if (comparison != ExpressionType::COMPARE_EQUAL && comparison != ExpressionType::COMPARE_NOT_DISTINCT_FROM) return;
  if (left.IsFoldable() || right.IsFoldable()) return;
  equalities.push_back({share(left.Copy()), share(right.Copy())});
  equalities.push_back({equalities.back().to, equalities.back().from});
}

void add_equalities_of(Substitutions& equalities, const duckdb::Expression& condition) {
  if (condition.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
    for (const auto& part : condition.Cast<duckdb::BoundConjunctionExpression>().children) {
      add_equalities_of(equalities, *part);
    }
  } else if (condition.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COMPARISON) {
    const auto& both = condition.Cast<duckdb::BoundComparisonExpression>();
    add_equality(equalities, both.GetExpressionType(), *both.left, *both.right);
  }
}

Substitutions equalities_of_filter(const LogicalOperator& filter) {
  Substitutions equalities;
  for (const auto& condition : filter.expressions) add_equalities_of(equalities, *condition);
  return equalities;
}

Substitutions equalities_of_any_join(const duckdb::LogicalAnyJoin& join) {
  Substitutions equalities;
  // These need each equality to be between the two sides, and to treat null in a known way.
  if (join.join_type != JoinType::OUTER && join.join_type != JoinType::MARK)
    add_equalities_of(equalities, *join.condition);
  return equalities;
}

Substitutions equalities_of_join(const LogicalOperator& step) {
  if (step.type == LogicalOperatorType::LOGICAL_ANY_JOIN)
    return equalities_of_any_join(step.Cast<duckdb::LogicalAnyJoin>());
  const auto& join = step.Cast<duckdb::LogicalComparisonJoin>();
  Substitutions equalities;
  for (const duckdb::JoinCondition& condition : join.conditions) {
    // One null in the subquery of an IN changes the answer for every key.
    if (join.join_type == JoinType::MARK && condition.comparison == ExpressionType::COMPARE_EQUAL) continue;
    add_equality(equalities, condition.comparison, *condition.left, *condition.right);
  }
  return equalities;
}

/// Whether it is null for a row that an outer join has made up. `coalesce(a, 0)` is not.
bool is_null_when_padded(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CAST) {
    return is_null_when_padded(*expression.Cast<duckdb::BoundCastExpression>().child);
  }
  if (expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE) {
    return std::ranges::all_of(expression.Cast<duckdb::BoundOperatorExpression>().children,
                               [](const auto& operand) { return is_null_when_padded(*operand); });
  }
  return expression.GetExpressionClass() == duckdb::ExpressionClass::BOUND_COLUMN_REF;
}

/// Of a full join's columns, only `coalesce(a, b)` for `a = b` is the same as a row's own value, matched or not. It may
/// stand for `a` and for `b`, but for nothing else that they are equated with: that holds of matched rows alone.
Substitutions coalesced_sides(const Substitutions& equalities, duckdb::LogicalOperator& side) {
  const Substitutions own_columns = as_they_are(output_of(side));
  Substitutions parts;
  for (const auto& [first, second] : equalities) {
    if (!is_null_when_padded(*first) || !is_null_when_padded(*second)) continue;
    auto either =
        std::make_shared<duckdb::BoundOperatorExpression>(ExpressionType::OPERATOR_COALESCE, first->return_type);
    either->children.push_back(first->Copy());
    either->children.push_back(second->Copy());
    parts.push_back({std::move(either), rewritten({first}, own_columns).empty() ? second : first});
  }
  return parts;
}

Substitutions columns_of_every_group(duckdb::LogicalAggregate& aggregate) {
  const std::vector<SharedExpression> output = output_of(aggregate);
  Substitutions parts;
  for (size_t index = 0; index < aggregate.groups.size(); ++index) {
    if (std::ranges::all_of(aggregate.grouping_sets, [&](const auto& set) { return set.contains(index); })) {
      parts.push_back({output[index], share(aggregate.groups[index]->Copy())});
    }
  }
  return parts;
}

class KeyTracer {
 public:
  std::vector<TracedScan> scans;

  void visit(Plan& plan, const KeyTrail& key) {
    LogicalOperator& step = *plan;
    switch (step.type) {
      case LogicalOperatorType::LOGICAL_GET: return visit_get(plan, key);
      case LogicalOperatorType::LOGICAL_PROJECTION:
        return visit_inputs(step, key.through(paired(output_of(step), copies_of(step.expressions))));
      case LogicalOperatorType::LOGICAL_FILTER: return visit_inputs(step, key.given(equalities_of_filter(step)));
      case LogicalOperatorType::LOGICAL_ORDER_BY: return visit_inputs(step, key);
      case LogicalOperatorType::LOGICAL_UNNEST: return visit_side(step.children[0], key, "an unnest that makes it");
      case LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY:
        return visit_inputs(step, key.through_groups(columns_of_every_group(step.Cast<duckdb::LogicalAggregate>()),
                                                     "an aggregate that is not grouped by it"));
      case LogicalOperatorType::LOGICAL_WINDOW: return visit_window(step, key);
      case LogicalOperatorType::LOGICAL_DISTINCT: return visit_distinct(step.Cast<duckdb::LogicalDistinct>(), key);
      case LogicalOperatorType::LOGICAL_UNION:
      case LogicalOperatorType::LOGICAL_EXCEPT:
      case LogicalOperatorType::LOGICAL_INTERSECT: return visit_set_operation(step, key);
      case LogicalOperatorType::LOGICAL_CROSS_PRODUCT: return visit_sides(step, key);
      case LogicalOperatorType::LOGICAL_ANY_JOIN:
      case LogicalOperatorType::LOGICAL_ASOF_JOIN:
      case LogicalOperatorType::LOGICAL_COMPARISON_JOIN:
      case LogicalOperatorType::LOGICAL_DELIM_JOIN: return visit_join(step.Cast<duckdb::LogicalJoin>(), key);
      case LogicalOperatorType::LOGICAL_MATERIALIZED_CTE: return visit_with(step.Cast<duckdb::LogicalCTE>(), key);
      case LogicalOperatorType::LOGICAL_CTE_REF: return visit_use(step.Cast<duckdb::LogicalCTERef>(), key);
      case LogicalOperatorType::LOGICAL_LIMIT: return visit_inputs(step, key.lost_at("a LIMIT"));
      case LogicalOperatorType::LOGICAL_RECURSIVE_CTE: return visit_inputs(step, key.lost_at("a recursive CTE"));
      default: return visit_inputs(step, key.lost_at("the plan's " + step.GetName()));
    }
  }

 private:
  static constexpr std::string_view kJoinObstacle = "a join or subquery that does not match rows on it";

  struct Cte {
    Plan* definition = nullptr;
    int uses = 0;
  };

  void visit_inputs(LogicalOperator& step, const KeyTrail& key) {
    for (Plan& input : step.children) visit(input, key);
  }

  /// With the forms of the key that need no other columns than this input's.
  void visit_side(Plan& input, const KeyTrail& key, std::string_view why_lost) {
    visit(input, key.through(as_they_are(output_of(*input)), why_lost));
  }

  void visit_sides(LogicalOperator& join, const KeyTrail& key) {
    for (Plan& input : join.children) visit_side(input, key, kJoinObstacle);
  }

  void visit_get(Plan& plan, const KeyTrail& key) {
    const auto& get = plan->Cast<duckdb::LogicalGet>();
    const std::shared_ptr<ScanSource> source = TableScan::source_of(get.function, get.bind_data.get());
    if (!source) return visit_inputs(*plan, key.lost_at(get.function.name + "()"));
    TracedScan scan{.scan = &plan, .table = source->table.name, .obstacle = key.obstacle};
    for (const KeyForms& forms : key.columns) scan.key.push_back(forms.empty() ? nullptr : forms.front());
    scans.push_back(std::move(scan));
  }

  void visit_window(LogicalOperator& window, KeyTrail key) {
    for (const auto& function : window.expressions) {
      key = key.through_groups(as_they_are(copies_of(function->Cast<duckdb::BoundWindowExpression>().partitions)),
                               "a window that is not partitioned by it");
    }
    visit_inputs(window, key);
  }

  void visit_distinct(duckdb::LogicalDistinct& distinct, const KeyTrail& key) {
    const auto targets = distinct.distinct_targets.empty() ? output_of(distinct) : copies_of(distinct.distinct_targets);
    visit_inputs(distinct, key.through_groups(as_they_are(targets), "a DISTINCT without it"));
  }

  void visit_set_operation(LogicalOperator& step, const KeyTrail& key) {
    const bool compares =
        step.type != LogicalOperatorType::LOGICAL_UNION || !step.Cast<duckdb::LogicalSetOperation>().setop_all;
    constexpr std::string_view kWhy = "a set operation";
    for (Plan& input : step.children) {
      const Substitutions columns = paired(output_of(step), output_of(*input));
      visit(input, compares ? key.through_groups(columns, kWhy) : key.through(columns, kWhy));
    }
  }

  void visit_join(duckdb::LogicalJoin& join, const KeyTrail& key) {
    const Substitutions equalities = equalities_of_join(join);
    // In an ASOF join, the right side's rows compete for a match.
    const bool is_asof = join.type == LogicalOperatorType::LOGICAL_ASOF_JOIN;
    if (is_asof && join.join_type != JoinType::INNER && join.join_type != JoinType::LEFT) {
      return visit_inputs(join, key.lost_at("an ASOF join that keeps its right side"));
    }
    switch (is_asof ? JoinType::LEFT : join.join_type) {
      case JoinType::INNER: return visit_sides(join, key.given(equalities));
      case JoinType::LEFT:
      case JoinType::SEMI:
      case JoinType::ANTI:
      case JoinType::MARK:
      case JoinType::SINGLE: return visit_lookup(join.children[0], join.children[1], key, equalities);
      case JoinType::RIGHT: return visit_lookup(join.children[1], join.children[0], key, equalities);
      case JoinType::OUTER: {
        constexpr std::string_view kWhy = "a full join that does not match rows on it, as USING does";
        for (Plan& side : join.children) {
          visit_side(side, key.through_groups(coalesced_sides(equalities, *side), kWhy), kWhy);
        }
        return;
      }
      default: return visit_inputs(join, key.lost_at(kJoinObstacle));
    }
  }

  /// A join that keeps or drops rows of one side by their matches. Only that side can give the key.
  void visit_lookup(Plan& kept, Plan& looked_up, const KeyTrail& key, const Substitutions& equalities) {
    const KeyTrail own =
        key.through(as_they_are(output_of(*kept)), "an outer join or subquery whose optional side gives it");
    visit(kept, own);
    visit_side(looked_up, own.given(equalities), kJoinObstacle);
  }

  void visit_with(duckdb::LogicalCTE& with, const KeyTrail& key) {
    if (!with.correlated_columns.empty()) return visit_inputs(with, key.lost_at("a CTE in a correlated subquery"));
    ctes_[with.table_index] = {.definition = &with.children[0]};
    visit(with.children[1], key);
    ctes_.erase(with.table_index);
  }

  void visit_use(duckdb::LogicalCTERef& use, const KeyTrail& key) {
    // CTEs that each use the last one twice would take exponential time. One visit without the key stands for the rest.
    constexpr int kMostUses = 64;
    const auto found = ctes_.find(use.cte_index);
    if (found == ctes_.end() || found->second.uses > kMostUses)
      return;  // not found: visited whole, where it is defined
    Plan& definition = *found->second.definition;
    visit(definition, ++found->second.uses > kMostUses
                          ? key.lost_at("a CTE that is used too often")
                          : key.through(paired(output_of(use), output_of(*definition)), "a CTE"));
  }

  std::map<duckdb::idx_t, Cte> ctes_;
};

}  // namespace

std::vector<TracedScan> trace_key(Plan& plan, const std::vector<SharedExpression>& key) {
  KeyTrail trail;
  for (const SharedExpression& column : key) trail.columns.push_back({column});
  KeyTracer tracer;
  tracer.visit(plan, trail);
  return std::move(tracer.scans);
}

}  // namespace tarn::sql
