#include "sql/key_forms.h"

#include <algorithm>
#include <duckdb/planner/expression_iterator.hpp>
#include <utility>

namespace tarn::sql {
namespace {

using OwnedExpression = duckdb::unique_ptr<duckdb::Expression>;

/// Whether `part` may stand for an equal value inside `whole`.
bool may_swap_equal(const duckdb::Expression& part, const duckdb::Expression& whole) {
  const duckdb::LogicalType& type = part.return_type;
  if (type.id() == duckdb::LogicalTypeId::VARCHAR) return duckdb::StringType::GetCollation(type).empty();
  if (type.IsFloating()) return part.Equals(whole);
  return !type.IsNested() && type.id() != duckdb::LogicalTypeId::INTERVAL &&
         type.id() != duckdb::LogicalTypeId::TIME_TZ;
}

/// Replaces the parts, and says whether no column is left outside them.
bool replace_parts(OwnedExpression& expression, std::span<const Substitution> parts) {
  const auto part = std::ranges::find_if(parts, [&](const Substitution& one) { return one.from->Equals(*expression); });
  if (part != parts.end()) {
    expression = part->to->Copy();
    return true;
  }
  bool is_covered = expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF;
  duckdb::ExpressionIterator::EnumerateChildren(*expression, [&](OwnedExpression& child) {
    if (!replace_parts(child, parts)) is_covered = false;
  });
  return is_covered;
}

void add_new_form(KeyForms& forms, OwnedExpression form) {
  if (std::ranges::none_of(forms, [&](const SharedExpression& known) { return known->Equals(*form); })) {
    forms.push_back(share(std::move(form)));
  }
}

}  // namespace

SharedExpression share(OwnedExpression expression) { return SharedExpression(expression.release()); }

KeyForms rewritten(const KeyForms& forms, std::span<const Substitution> parts) {
  KeyForms result;
  for (const SharedExpression& form : forms) {
    if (OwnedExpression copy = form->Copy(); replace_parts(copy, parts)) add_new_form(result, std::move(copy));
  }
  return result;
}

KeyForms rewritten_by_equality(const KeyForms& forms, std::span<const Substitution> parts) {
  KeyForms result;
  for (const SharedExpression& form : forms) {
    std::vector<Substitution> usable;
    std::ranges::copy_if(parts, std::back_inserter(usable),
                         [&](const Substitution& part) { return may_swap_equal(*part.from, *form); });
    if (OwnedExpression copy = form->Copy(); replace_parts(copy, usable)) add_new_form(result, std::move(copy));
  }
  return result;
}

KeyForms with_equals(KeyForms forms, std::span<const Substitution> equalities) {
  constexpr size_t kMostForms = 32;  // `a = a + 0` would give them without end
  for (size_t index = 0; index < forms.size() && forms.size() < kMostForms; ++index) {
    for (const Substitution& equality : equalities) {
      if (equality.from->return_type != equality.to->return_type || !may_swap_equal(*equality.from, *forms[index])) {
        continue;
      }
      OwnedExpression copy = forms[index]->Copy();
      replace_parts(copy, std::span(&equality, 1));
      add_new_form(forms, std::move(copy));
    }
  }
  return forms;
}

}  // namespace tarn::sql
