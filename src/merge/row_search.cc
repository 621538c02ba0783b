#include "merge/row_search.h"

#include <arrow/record_batch.h>

#include <array>
#include <string_view>
#include <vector>

#include "decode/change_sink.h"
#include "project/added_columns.h"

namespace tarn::merge {

RowMarks find_rows(Executor& executor, const FileSet& files, std::span<const std::string> columns,
                   const RowTest& test) {
  RowMarks marks(files.rows());
  const iceberg::Schema projection = files.columns_named(columns);
  const auto slices = files.slices();
  executor.run(slices.size(), [&](size_t task) {
    const FileSlice& slice = slices[task];
    const iceberg::RowSet deleted = files.deleted_rows(slice.file);
    const auto mark = [&](const table::Batch& batch, int64_t first_row) {
      std::vector<table::Cells> cells;
      for (const table::Column& column : batch->columns()) cells.emplace_back(column);
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        if (!deleted.contains(static_cast<uint64_t>(first_row + row)) && test(cells, row)) {
          marks.mark(files.first_ordinal(slice.file) + first_row + row);
        }
      }
    };
    files.for_each_row_group(slice, [&](table::FileReader& file, size_t group) { file.read(group, projection, mark); });
  });
  return marks;
}

RowMarks events_with_rows(Executor& executor, const FileSet& changes, std::string_view floor) {
  std::vector columns{std::string(project::kOpColumn)};
  if (!floor.empty()) columns.emplace_back(project::kPositionColumn);
  return find_rows(executor, changes, columns, [&](auto cells, int64_t row) {
    if (!floor.empty() && cells[1].bytes(row) < floor) return false;
    const std::string_view operation = cells[0].bytes(row);
    return !operation.starts_with(static_cast<char>(decode::Operation::kDelete)) &&
           !operation.starts_with(static_cast<char>(decode::Operation::kTruncate));
  });
}

}  // namespace tarn::merge
