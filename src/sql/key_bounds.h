#pragma once

#include <duckdb/planner/expression.hpp>
#include <set>

namespace tarn::sql {

/// A summary of some values of one column, from which scans can skip files and row groups.
class KeyBounds {
 public:
  void add(duckdb::Value value);

  /// A condition on a plain column that holds at least wherever `key` has one of the values. Null unless `key` is a
  /// column, or a date or time column that is rounded down.
  duckdb::unique_ptr<duckdb::Expression> condition_on(const duckdb::Expression& key) const;

 private:
  std::set<duckdb::Value> values_;  // all of them, or else the lowest and the highest
  bool has_all_ = true;
  bool has_null_ = false;
};

}  // namespace tarn::sql
