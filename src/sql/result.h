#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "table/arrow_types.h"

namespace tarn::sql {

enum class ResultFormat { kTable, kCsv, kJson, kJsonLines, kParquet, kArrow };

struct PrintOptions {
  ResultFormat format = ResultFormat::kTable;
  /// Limits for kTable, which leaves out rows and columns from the middle to keep to them. 0 is no limit.
  size_t max_width = 0;
  size_t max_rows = 0;
};

using ByteSink = std::function<void(std::string_view)>;

/// What becomes of a column whose type Iceberg has nothing like, such as INTERVAL.
enum class ForeignTypes { kRefuse, kAsText };

/// The rows of a running statement, which can be read once. Reading throws as Engine::execute() does.
class Result {
 public:
  struct Rows;  // in result_rows.h, for this folder alone

  explicit Result(Rows& rows) : rows_(rows) {}
  Rows& rows() { return rows_; }

  /// HUGEINT is a decimal(38, 0), UUID is `arrow.uuid`, ENUM and JSON are text, and an ARRAY is a list.
  std::shared_ptr<arrow::Schema> arrow_schema(ForeignTypes foreign) const;
  /// Streams batches of that schema, none of them empty.
  void read_batches(ForeignTypes foreign, const std::function<void(const table::Batch&)>& visit);

  /// Streams every format but kTable, which needs all the rows to lay them out.
  void print(const PrintOptions& options, const ByteSink& sink);

 private:
  Rows& rows_;
};

}  // namespace tarn::sql
