#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "catalog/catalog.h"
#include "project/problems.h"

// The one form of a check, whichever language it was written in. Conditions, expressions and queries are DuckDB's SQL.
namespace tarn::project {

/// The numbers between two bounds, or all the others. An absent bound is none.
struct Range {
  std::optional<double> low;
  std::optional<double> high;
  bool includes_low = true;
  bool includes_high = true;
  bool is_negated = false;

  bool contains(double value) const {
    const bool is_above = !low || value > *low || (includes_low && value == *low);
    const bool is_below = !high || value < *high || (includes_high && value == *high);
    return (is_above && is_below) != is_negated;
  }
  Range negated() const { return {low, high, includes_low, includes_high, !is_negated}; }
};

/// A count as it is, or as a share of the rows that it is taken among.
enum class Scale { kCount, kPercent, kFraction };

struct RowCount {};

/// The rows for which `condition` is true.
struct FailingRows {
  std::string condition;
  std::string among;  // a condition on the rows that count at all; empty for every row
  Scale scale = Scale::kCount;
};

/// The rows in which a column is null, which statistics can often tell.
struct NullRows {
  std::string column;
  Scale scale = Scale::kCount;
};

/// One number from all rows, such as `avg("amount")`.
struct Aggregate {
  std::string expression;
};

/// Repeated values of some expressions, taken together.
struct Duplicates {
  enum class Counted {
    kValues,  // each value that occurs more than once
    kRows,    // each row that has such a value
  };

  std::vector<std::string> expressions;
  Counted counted = Counted::kValues;
  bool skips_nulls = true;  // a row with a null in any of them has no duplicate
  Scale scale = Scale::kCount;
};

/// The seconds since the latest date or time in a column.
struct Freshness {
  std::string column;
};

/// The rows whose columns, none of them null, match no row of another table.
struct Reference {
  std::vector<std::string> columns;
  catalog::TableName other_table;
  std::vector<std::string> other_columns;
  std::string other_filter;
  Scale scale = Scale::kCount;
};

/// The first cell that a query gives. It names tables as any query does, and sees the checked one as it is staged.
struct QueryValue {
  std::string query;
};

/// How many rows such a query gives; they are the failing ones.
struct QueryRows {
  std::string query;
};

/// By how many standard deviations the latest batch's rows are from the mean of the table's earlier batches. Never
/// negative.
struct Volume {};

/// The percentage of bronze's events that the silver table accounts for.
struct Completeness {};

/// An aggregate of this table against one of another.
struct Reconciliation {
  enum class Comparison {
    kDifference,         // |this - other|
    kPercentDifference,  // that, as a percentage of |other|
    kRatio,              // this / other
  };

  std::string expression;
  catalog::TableName other_table;
  std::string other_expression;
  std::string other_filter;
  Comparison comparison = Comparison::kDifference;
};

/// How many of these demands the table's columns miss. Names are matched without regard to case.
struct SchemaFaults {
  struct Typed {
    std::string column;
    std::vector<std::string> types;  // any of these Iceberg types; "decimal" stands for every precision
  };
  struct Placed {
    std::string column;
    int index = 0;  // from 0
  };

  std::vector<std::string> required;
  std::vector<std::string> forbidden;  // `*` stands for any text
  std::vector<Typed> typed;
  std::vector<Placed> placed;
  bool allows_others = true;  // than `required` and those that tarn adds
};

/// How many columns the table has, without those that tarn adds.
struct ColumnCount {};

/// The rows whose text has personal data in it.
struct LeakedPii {
  std::string column;
  std::vector<std::string> kinds;  // empty for all
  Scale scale = Scale::kCount;
};

/// The rows of a sample whose text, as a language model judges it, breaks a rule in plain words.
struct JudgedRows {
  std::string column;
  std::string rule;
  int64_t sample_rows = 0;
  int64_t budget_tokens = 0;  // for each time that it runs
  Scale scale = Scale::kCount;
};

struct Check;

/// How many of these checks fail: none may for "and", and not all for "or".
struct FailedParts {
  std::vector<Check> parts;
};

using Measure =
    std::variant<RowCount, FailingRows, NullRows, Aggregate, Duplicates, Freshness, Reference, QueryValue, QueryRows,
                 Volume, Completeness, Reconciliation, SchemaFaults, ColumnCount, FailedParts, LeakedPii, JudgedRows>;

struct Check {
  std::string name;  // as the user named or wrote it
  Place place;
  Measure measure;
  std::optional<Range> fail_when;
  std::optional<Range> warn_when;
  std::string filter;                // a condition on the rows that are measured; empty for all
  std::vector<std::string> columns;  // that it is about, for coverage
};

}  // namespace tarn::project
