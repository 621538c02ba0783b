#include "sql/key_set.h"

#include <algorithm>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/create_sort_key.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <functional>
#include <ranges>
#include <utility>

namespace tarn::sql {
namespace {

using Expressions = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

/// Visits bytes for each row that are the same just for rows that GROUP BY would bring together.
template <typename Visit>
void visit_sort_keys(duckdb::DataChunk& rows, Visit visit) {
  const duckdb::vector<duckdb::OrderModifiers> order(
      rows.ColumnCount(), {duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::NULLS_LAST});
  duckdb::Vector keys(duckdb::LogicalType::BLOB, rows.size());
  duckdb::CreateSortKeyHelpers::CreateSortKey(rows, order, keys);
  keys.Flatten(rows.size());
  const auto* bytes = duckdb::FlatVector::GetData<duckdb::string_t>(keys);
  for (size_t row = 0; row < rows.size(); ++row) visit(row, bytes[row].GetString());
}

/// `key`, made to take each column from the place in a chunk that `place_of` gives.
std::vector<SharedExpression> over_chunk(
    std::span<const SharedExpression> key,
    const std::function<size_t(const duckdb::BoundColumnRefExpression&)>& place_of) {
  std::vector<SharedExpression> result;
  for (const SharedExpression& column : key) {
    auto attempt =
        duckdb::make_uniq<duckdb::BoundOperatorExpression>(duckdb::ExpressionType::OPERATOR_TRY, column->return_type);
    attempt->children.push_back(column->Copy());
    duckdb::ExpressionIterator::VisitExpressionMutable<duckdb::BoundColumnRefExpression>(
        attempt->children[0],
        [&](duckdb::BoundColumnRefExpression& used, duckdb::unique_ptr<duckdb::Expression>& holder) {
          holder = duckdb::make_uniq<duckdb::BoundReferenceExpression>(used.return_type, place_of(used));
        });
    result.push_back(share(std::move(attempt)));
  }
  return result;
}

void compute_keys(duckdb::ClientContext& context, const std::vector<SharedExpression>& key, duckdb::DataChunk& rows,
                  duckdb::DataChunk& keys) {
  duckdb::ExpressionExecutor executor(context);
  duckdb::vector<duckdb::LogicalType> types;
  for (const SharedExpression& column : key) {
    executor.AddExpression(*column);
    types.push_back(column->return_type);
  }
  keys.Initialize(context, types);
  executor.Execute(rows, keys);
}

/// It takes plain columns and computes the key itself, since DuckDB 1.5's TRY gives other rows' values in a filter that
/// only some rows reach.
duckdb::unique_ptr<duckdb::Expression> membership_test(std::shared_ptr<const std::unordered_set<std::string>> members,
                                                       std::span<const SharedExpression> key) {
  Expressions arguments;
  duckdb::vector<duckdb::LogicalType> types;
  const std::vector<SharedExpression> of_arguments =
      over_chunk(key, [&](const duckdb::BoundColumnRefExpression& column) {
        arguments.push_back(column.Copy());
        types.push_back(column.return_type);
        return arguments.size() - 1;
      });
  std::string name = "is_affected";  // optimizers take functions of one name for the same
  for (const SharedExpression& column : of_arguments) name += " " + column->ToString();

  duckdb::ScalarFunction test(
      name, types, duckdb::LogicalType::BOOLEAN,
      [set = std::move(members), of_arguments](duckdb::DataChunk& rows, duckdb::ExpressionState& state,
                                               duckdb::Vector& result) {
        duckdb::DataChunk keys;
        compute_keys(state.GetContext(), of_arguments, rows, keys);
        result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
        bool* found = duckdb::FlatVector::GetData<bool>(result);
        visit_sort_keys(keys, [&](size_t row, const std::string& bytes) { found[row] = set->contains(bytes); });
        if (rows.size() == 1) result.SetVectorType(duckdb::VectorType::CONSTANT_VECTOR);  // as constant folding expects
      });
  test.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  // Or else it could be pushed below the query's own filters, together with expressions that they guard.
  test.SetFallible();
  // It is in no catalog, so a copy made by serializing could not find it. Optimizers leave alone what refuses.
  test.SetSerializeCallback(
      [](duckdb::Serializer&, duckdb::optional_ptr<duckdb::FunctionData>, const duckdb::ScalarFunction&) {
        throw duckdb::NotImplementedException("a set of keys cannot be serialized");
      });
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(duckdb::LogicalType::BOOLEAN, std::move(test),
                                                            std::move(arguments), nullptr);
}

void put_filter_above(Plan& plan, duckdb::unique_ptr<duckdb::Expression> condition) {
  auto filter = duckdb::make_uniq<duckdb::LogicalFilter>(std::move(condition));
  filter->AddChild(std::move(plan));
  plan = std::move(filter);
}

}  // namespace

void KeySet::add(duckdb::ClientContext& context, std::span<const SharedExpression> key, duckdb::DataChunk& rows) {
  duckdb::DataChunk keys;
  compute_keys(context, over_chunk(key, [](const auto& column) { return column.binding.column_index; }), rows, keys);
  visit_sort_keys(keys, [&](size_t row, const std::string& bytes) {
    constexpr int64_t kBytesPerEntry = 80;
    if (!keys_->insert(bytes).second) return;
    bytes_ += kBytesPerEntry + std::ssize(bytes);
    for (size_t column = 0; column < bounds_.size(); ++column) bounds_[column].add(keys.GetValue(column, row));
  });
}

void KeySet::filter_result(Plan& plan, std::span<const SharedExpression> key) const {
  if (keys_->empty()) {
    put_filter_above(plan, duckdb::make_uniq<duckdb::BoundConstantExpression>(duckdb::Value::BOOLEAN(false)));
  } else {
    put_filter_above(plan, membership_test(keys_, key));
  }
}

void KeySet::filter_scan(Plan& scan, std::span<const SharedExpression> key) const {
  for (const auto& [column, bounds] : std::views::zip(key, bounds_)) {
    if (auto condition = column ? bounds.condition_on(*column) : nullptr) put_filter_above(scan, std::move(condition));
  }
  if (!std::ranges::contains(key, SharedExpression())) filter_result(scan, key);
}

}  // namespace tarn::sql
