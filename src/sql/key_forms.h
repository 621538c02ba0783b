#pragma once

#include <duckdb/planner/expression.hpp>
#include <memory>
#include <span>
#include <vector>

namespace tarn::sql {

using SharedExpression = std::shared_ptr<const duckdb::Expression>;

SharedExpression share(duckdb::unique_ptr<duckdb::Expression> expression);

/// The ways to compute one column of a query's key from the rows at some point of its plan. They agree on every row
/// that reaches the result. There are none where the rows do not decide the key.
using KeyForms = std::vector<SharedExpression>;

struct Substitution {
  SharedExpression from;
  SharedExpression to;
};

/// The forms that use no column but through `parts`, with each part replaced.
KeyForms rewritten(const KeyForms& forms, std::span<const Substitution> parts);

/// Likewise, where the parts are only known to compare equal to their replacements. That is too weak for a function of
/// such a value as 0.0, which equals -0.0.
KeyForms rewritten_by_equality(const KeyForms& forms, std::span<const Substitution> parts);

/// `forms`, and more that follow if each `from` equals its `to`.
KeyForms with_equals(KeyForms forms, std::span<const Substitution> equalities);

}  // namespace tarn::sql
