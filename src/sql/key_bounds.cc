#include "sql/key_bounds.h"

#include <algorithm>
#include <chrono>
#include <duckdb/planner/expression/list.hpp>
#include <map>
#include <optional>
#include <utility>

#include "base/text.h"

namespace tarn::sql {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalTypeId;
using std::chrono::days;
using std::chrono::microseconds;
using Predicate = duckdb::unique_ptr<duckdb::Expression>;

constexpr size_t kMostListedValues = 1000;
constexpr size_t kMostListedPeriods = 32;

Predicate compared(const duckdb::Expression& column, ExpressionType comparison, const duckdb::Value& value) {
  return duckdb::make_uniq<duckdb::BoundComparisonExpression>(
      comparison, column.Copy(), duckdb::make_uniq<duckdb::BoundConstantExpression>(value));
}

Predicate both_hold(Predicate left, Predicate right) {
  return duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND, std::move(left),
                                                               std::move(right));
}

/// `left` may be null, for false.
Predicate either_holds(Predicate left, Predicate right) {
  if (!left) return right;
  return duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_OR, std::move(left),
                                                               std::move(right));
}

Predicate lies_between(const duckdb::Expression& column, const duckdb::Value& low, const duckdb::Value& high) {
  return both_hold(compared(column, ExpressionType::COMPARE_GREATERTHANOREQUALTO, low),
                   compared(column, ExpressionType::COMPARE_LESSTHANOREQUALTO, high));
}

Predicate tested(const duckdb::Expression& column, ExpressionType test, const std::set<duckdb::Value>& operands = {}) {
  auto condition = duckdb::make_uniq<duckdb::BoundOperatorExpression>(test, duckdb::LogicalType::BOOLEAN);
  condition->children.push_back(column.Copy());
  for (const duckdb::Value& value : operands) {
    condition->children.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(value));
  }
  return condition;
}

bool is_point_in_time(const duckdb::LogicalType& type) {
  return type.id() == LogicalTypeId::DATE || type.id() == LogicalTypeId::TIMESTAMP ||
         type.id() == LogicalTypeId::TIMESTAMP_TZ;
}

/// A column, and how far below its value an expression of it can be: always less than `reach`. Models run in UTC.
struct Rounding {
  const duckdb::Expression* column = nullptr;
  microseconds reach{1};

  /// Periods of a day or less divide all longer ones, and add nothing to them.
  Rounding then(microseconds period) const {
    return {column, std::min(reach, period) <= days(1) ? std::max(reach, period) : reach + period};
  }
};

std::optional<microseconds> period_of_truncation(const duckdb::BoundFunctionExpression& call) {
  const std::map<std::string_view, microseconds> periods = {{"minute", std::chrono::minutes(1)},
                                                            {"hour", std::chrono::hours(1)},
                                                            {"day", days(1)},
                                                            {"week", days(7)},
                                                            {"month", days(31)},
                                                            {"quarter", days(92)},
                                                            {"year", days(366)}};
  if ((call.function.name != "date_trunc" && call.function.name != "datetrunc") || call.children.size() != 2 ||
      call.children[0]->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) {
    return std::nullopt;
  }
  const std::string unit = lower_case(call.children[0]->Cast<duckdb::BoundConstantExpression>().value.ToString());
  const auto found = periods.find(unit);
  return found == periods.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Rounding> rounding_of(const duckdb::Expression& key) {
  if (!is_point_in_time(key.return_type)) return std::nullopt;
  if (key.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF) return Rounding{&key};
  const duckdb::Expression* operand = nullptr;
  std::optional<microseconds> period;
  if (key.GetExpressionClass() == ExpressionClass::BOUND_CAST) {
    operand = key.Cast<duckdb::BoundCastExpression>().child.get();
    period = key.return_type.id() == LogicalTypeId::DATE ? microseconds(days(1)) : microseconds(1);
  } else if (key.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION) {
    const auto& call = key.Cast<duckdb::BoundFunctionExpression>();
    period = period_of_truncation(call);
    if (period) operand = call.children[1].get();
  }
  if (!period) return std::nullopt;
  return rounding_of(*operand).transform([&](const Rounding& inner) { return inner.then(*period); });
}

/// Nothing for the infinities, and for times so far off that sums with them could overflow.
std::optional<microseconds> since_epoch(const duckdb::Value& time) {
  constexpr days kFarthest(50'000'000);
  if (time.type().id() == LogicalTypeId::DATE) {
    const days day(time.GetValueUnsafe<int32_t>());
    return -kFarthest < day && day < kFarthest ? std::optional(microseconds(day)) : std::nullopt;
  }
  const microseconds micros(time.GetValueUnsafe<int64_t>());
  return -kFarthest < micros && micros < kFarthest ? std::optional(micros) : std::nullopt;
}

duckdb::Value time_as(const duckdb::LogicalType& type, microseconds time) {
  if (type.id() == LogicalTypeId::DATE) {
    return duckdb::Value::DATE(duckdb::date_t(static_cast<int32_t>(std::chrono::floor<days>(time).count())));
  }
  return type.id() == LogicalTypeId::TIMESTAMP ? duckdb::Value::TIMESTAMP(duckdb::timestamp_t(time.count()))
                                               : duckdb::Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(time.count()));
}

/// That the column rounds to something from `first` to `last`.
Predicate rounds_into(const Rounding& rounding, const duckdb::Value& first, const duckdb::Value& last) {
  const duckdb::Expression& column = *rounding.column;
  const std::optional<microseconds> start = since_epoch(first);
  const std::optional<microseconds> end = since_epoch(last);
  if (!start || !end) return tested(column, ExpressionType::OPERATOR_IS_NOT_NULL);
  return lies_between(column, time_as(column.return_type, *start),
                      time_as(column.return_type, *end + rounding.reach - microseconds(1)));
}

}  // namespace

void KeyBounds::add(duckdb::Value value) {
  if (value.IsNull()) {
    has_null_ = true;
    return;
  }
  values_.insert(std::move(value));
  if (values_.size() > (has_all_ ? kMostListedValues : 2)) {
    has_all_ = false;
    values_.erase(std::next(values_.begin()), std::prev(values_.end()));
  }
}

Predicate KeyBounds::condition_on(const duckdb::Expression& key) const {
  const bool is_column = key.GetExpressionClass() == ExpressionClass::BOUND_COLUMN_REF;
  const std::optional<Rounding> rounding = is_column ? Rounding{&key} : rounding_of(key);
  if (!rounding || key.return_type.IsFloating()) return nullptr;
  Predicate condition = has_null_ ? tested(*rounding->column, ExpressionType::OPERATOR_IS_NULL) : nullptr;
  if (values_.empty()) return condition;

  const duckdb::Value& lowest = *values_.begin();
  const duckdb::Value& highest = *values_.rbegin();
  if (is_column) {
    return either_holds(std::move(condition), has_all_ ? tested(key, ExpressionType::COMPARE_IN, values_)
                                                       : lies_between(key, lowest, highest));
  }
  if (!has_all_ || values_.size() > kMostListedPeriods) {
    return either_holds(std::move(condition), rounds_into(*rounding, lowest, highest));
  }
  for (const duckdb::Value& start : values_) {
    condition = either_holds(std::move(condition), rounds_into(*rounding, start, start));
  }
  return condition;
}

}  // namespace tarn::sql
