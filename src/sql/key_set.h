#pragma once

#include <duckdb/common/types/data_chunk.hpp>
#include <memory>
#include <span>
#include <string>
#include <unordered_set>
#include <vector>

#include "sql/key_bounds.h"
#include "sql/key_trace.h"

namespace tarn::sql {

/// Some values of a key of one or more columns, and the filters that keep only their rows. They also see rows that the
/// query filters out before it computes their key, so a column that cannot be computed counts as null.
class KeySet {
 public:
  explicit KeySet(size_t columns) : bounds_(columns) {}

  /// Adds the `key` of each of `rows`, which start with the columns of the scan that `key` is an expression of.
  void add(duckdb::ClientContext& context, std::span<const SharedExpression> key, duckdb::DataChunk& rows);
  size_t size() const { return keys_->size(); }
  /// About how much memory it takes.
  int64_t bytes() const { return bytes_; }

  /// Keeps exactly the rows of a query's result whose `key` is in the set.
  void filter_result(Plan& plan, std::span<const SharedExpression> key) const;

  /// Keeps at least the scanned rows whose `key` is in the set, and lets the scan skip files. Any column may be null.
  void filter_scan(Plan& scan, std::span<const SharedExpression> key) const;

 private:
  std::shared_ptr<std::unordered_set<std::string>> keys_ =
      std::make_shared<std::unordered_set<std::string>>();  // as sort keys
  std::vector<KeyBounds> bounds_;
  int64_t bytes_ = 0;
};

}  // namespace tarn::sql
