#include "sql/condition.h"

#include <algorithm>
#include <duckdb/parser/expression/list.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <format>
#include <optional>
#include <span>

#include "base/error.h"
#include "base/sql_text.h"
#include "base/text.h"
#include "sql/duck_error.h"

namespace tarn::sql {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::ParsedExpression;

class ConditionReader {
 public:
  using Pointer = duckdb::unique_ptr<ParsedExpression>;
  using Alternatives = std::vector<std::vector<Condition::Equality>>;

  explicit ConditionReader(const StandIns& stand_ins) : stand_ins_(stand_ins) {}

  Condition read(const std::string& text) && {
    // The first parse would pass over a clause after the expression, and the second would let it close the parenthesis.
    duckdb::Parser::ParseExpressionList(text);
    condition_.sql = "(" + text + "\n)";
    const auto parsed = duckdb::Parser::ParseExpressionList(condition_.sql);
    condition_.alternatives = visit(*parsed.front());
    if (has_stand_ins_) condition_.sql = "(" + parsed.front()->ToString() + ")";
    return std::move(condition_);
  }

 private:
  static constexpr size_t kMaxProduct = 100'000;

  static std::optional<std::string> column_of(const ParsedExpression& expression) {
    if (expression.GetExpressionClass() != ExpressionClass::COLUMN_REF) return std::nullopt;
    return join(expression.Cast<duckdb::ColumnRefExpression>().column_names, ".");
  }

  /// A typed literal, such as DATE '2024-05-01' or true, is a cast of its text.
  static std::optional<std::string> literal_of(const ParsedExpression& expression) {
    if (expression.GetExpressionClass() == ExpressionClass::CAST) {
      return literal_of(*expression.Cast<duckdb::CastExpression>().child);
    }
    if (expression.GetExpressionClass() != ExpressionClass::CONSTANT) return std::nullopt;
    const duckdb::Value& value = expression.Cast<duckdb::ConstantExpression>().value;
    return value.IsNull() ? std::nullopt : std::optional(value.ToString());
  }

  /// Gives none unless the expression is made of equalities.
  Alternatives visit(ParsedExpression& expression) {
    const ExpressionType type = expression.GetExpressionType();
    switch (type) {
      case ExpressionType::CONJUNCTION_AND:
      case ExpressionType::CONJUNCTION_OR:
        return visit_parts(expression.Cast<duckdb::ConjunctionExpression>().children,
                           type == ExpressionType::CONJUNCTION_AND);
      case ExpressionType::COMPARE_EQUAL:
      case ExpressionType::COMPARE_NOTEQUAL:
      case ExpressionType::COMPARE_DISTINCT_FROM:
      case ExpressionType::COMPARE_NOT_DISTINCT_FROM: {
        auto& sides = expression.Cast<duckdb::ComparisonExpression>();
        auto found = compare(*sides.left, {&sides.right, 1});
        if (!found) found = compare(*sides.right, {&sides.left, 1});
        if (found) return type == ExpressionType::COMPARE_EQUAL ? std::move(*found) : Alternatives();
        break;
      }
      case ExpressionType::COMPARE_IN:
      case ExpressionType::COMPARE_NOT_IN: {
        auto& parts = expression.Cast<duckdb::OperatorExpression>().children;
        auto found = compare(*parts.front(), std::span(parts.data(), parts.size()).subspan(1));
        if (found) return type == ExpressionType::COMPARE_IN ? std::move(*found) : Alternatives();
        break;
      }
      case ExpressionType::OPERATOR_IS_NULL:
      case ExpressionType::OPERATOR_IS_NOT_NULL:
        if (auto column = column_of(*expression.Cast<duckdb::OperatorExpression>().children.front())) {
          note(std::move(*column));
          return {};
        }
        break;
      default: break;
    }
    visit_other(expression);
    return {};
  }

  Alternatives visit_parts(duckdb::vector<Pointer>& parts, bool needs_all) {
    Alternatives all = visit(*parts.front());
    for (size_t i = 1; i < parts.size(); ++i) {
      const Alternatives next = visit(*parts[i]);
      if (all.empty() || next.empty() || (needs_all && all.size() * next.size() > kMaxProduct)) {
        all.clear();
      } else if (needs_all) {
        for (const auto& first : std::exchange(all, {})) {
          for (const auto& second : next) all.emplace_back(first).append_range(second);
        }
      } else {
        all.append_range(next);
      }
    }
    return all;
  }

  /// Nothing unless it is a column, and they are literals.
  std::optional<Alternatives> compare(const ParsedExpression& subject, std::span<Pointer> others) {
    const auto column = column_of(subject);
    if (!column || (depth_ > 0 && stand_ins_.has_them(*column))) return std::nullopt;
    Alternatives equalities;
    for (const Pointer& other : others) {
      const auto literal = literal_of(*other);
      if (!literal) return std::nullopt;
      equalities.push_back({{*column, *literal}});
    }
    note(*column);
    for (size_t i = 0; i < others.size(); ++i) {
      std::string& literal = equalities[i].front().literal;
      condition_.literals.push_back(literal);
      if (!stand_ins_.has_them(*column)) continue;
      literal = stand_ins_.of(*column, literal);
      others[i] = duckdb::make_uniq<duckdb::ConstantExpression>(duckdb::Value(literal));
      has_stand_ins_ = true;
    }
    return equalities;
  }

  void visit_other(ParsedExpression& expression) {
    if (auto column = column_of(expression)) {
      if (stand_ins_.has_them(*column)) {
        throw Error(ErrorKind::kUsage,
                    std::format("`{}` holds tokens, so the condition would not see its values", *column),
                    "compare it with literals by `=` or IN, outside any subquery; or name the subject by its key");
      }
      note(std::move(*column));
    } else if (auto literal = literal_of(expression)) {
      condition_.literals.push_back(std::move(*literal));
    } else if (expression.GetExpressionClass() == ExpressionClass::SUBQUERY) {
      ++depth_;
      duckdb::ParsedExpressionIterator::EnumerateQueryNodeChildren(
          *expression.Cast<duckdb::SubqueryExpression>().subquery->node, [&](Pointer& inner) { visit(*inner); });
      --depth_;
    }
    duckdb::ParsedExpressionIterator::EnumerateChildren(expression, [&](ParsedExpression& child) { visit(child); });
  }

  void note(std::string column) {
    if (depth_ == 0) condition_.columns.push_back(std::move(column));
  }

  const StandIns& stand_ins_;
  Condition condition_;
  int depth_ = 0;  // of subqueries, in which a name may be another table's
  bool has_stand_ins_ = false;
};

}  // namespace

Condition read_condition(const std::string& text, const StandIns& stand_ins) {
  try {
    return ConditionReader(stand_ins).read(text);
  } catch (const duckdb::Exception&) {
    throw Error(ErrorKind::kUsage, "the condition is not one SQL expression",
                "write what would follow WHERE, such as \"email = 'someone@example.com'\"");
  }
}

SubstitutedSql substitute_column(const std::string& expression, std::span<const std::string> names,
                                 const std::string& replacement) {
  using Pointer = duckdb::unique_ptr<ParsedExpression>;
  const auto parse = [](const std::string& text) {
    if (duckdb::Parser::ParseExpressionList(text).size() != 1)
      throw Error(ErrorKind::kSql, "it must be one expression");
    return std::move(duckdb::Parser::ParseExpressionList("(" + text + "\n)").front());
  };
  SubstitutedSql result;
  const std::function<void(Pointer&)> visit = [&](Pointer& part) {
    if (part->GetExpressionClass() != ExpressionClass::COLUMN_REF)
      return duckdb::ParsedExpressionIterator::EnumerateChildren(*part, visit);
    const auto& path = part->Cast<duckdb::ColumnRefExpression>().column_names;
    if (std::ranges::none_of(names, [&](const std::string& name) { return equal_ignoring_case(name, path.front()); })) {
      result.names_other_columns = true;
      return;
    }
    std::string text = replacement;
    for (const std::string& field : std::span(path).subspan(1))
      text = std::format("struct_extract({}, {})", text, quote_literal(field));
    part = parse(text);
  };
  calling_duck([&] {
    Pointer parsed = parse(expression);
    visit(parsed);
    result.sql = "(" + (names.empty() ? expression + "\n" : parsed->ToString()) + ")";
  });
  return result;
}

}  // namespace tarn::sql
