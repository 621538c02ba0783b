#pragma once

#include <expected>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/deletion_vector.h"
#include "sql/engine.h"

namespace tarn::sql {

/// A table that a query reads. No snapshot stands for the empty table.
struct SliceInput {
  catalog::Table table;
  std::optional<iceberg::SnapshotId> earlier;  // has the rows that the stored result was computed from
  std::optional<iceberg::SnapshotId> later;    // has the rows of `main`
};

struct SliceRequest {
  std::string query;
  /// Has the query's result from the inputs' earlier snapshots, which had the columns of today.
  catalog::Table stored;
  std::vector<SliceInput> inputs;
  std::vector<std::string> key;  // columns of the result; they need not be unique
  int64_t memory_bytes = 0;      // for the affected keys
};

/// The rows of a query's result that its inputs' changes may have affected: all those with certain values of the key.
/// Putting them in place of the stored rows with those values gives the whole query's result.
class QuerySlice {
 public:
  /// Proves that from the query's plan, and reads the changes; or else says why not, as a clause for people. `engine`
  /// has the request's tables pinned, serves nothing else from now on, and must outlive the slice.
  static std::expected<QuerySlice, std::string> find(Engine& engine, const SliceRequest& request);

  QuerySlice(QuerySlice&&) noexcept;
  ~QuerySlice();

  /// The columns of the key that every change can be followed by, and how many values they have.
  const std::vector<std::string>& columns() const;
  int64_t key_count() const;

  /// Runs the query for those values alone. Call it once.
  void compute(const std::function<void(Result&)>& on_result);

  /// The stored rows that have those values, by their file.
  std::map<std::string, iceberg::RowSet> stored_rows();

 private:
  class State;
  explicit QuerySlice(std::unique_ptr<State> state);
  std::unique_ptr<State> state_;
};

}  // namespace tarn::sql
