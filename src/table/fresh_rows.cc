#include "table/fresh_rows.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/units.h"
#include "table/cells.h"

namespace tarn::table {

void FreshRows::start_over(int64_t memory_bytes) {
  files_.clear();
  free_bytes_ = memory_bytes;
}

void FreshRows::add(const std::string& location, const iceberg::Schema& schema, const Batch& rows) {
  const int64_t bytes = bytes_held_by(*rows) + rows->num_columns() * kKiB;
  const std::scoped_lock lock(mutex_);
  if (bytes > free_bytes_) return start_over();
  free_bytes_ -= bytes;
  File& file = files_[location];
  if (file.batches.empty()) file.schema = schema;
  file.batches.push_back(rows);
  file.rows += rows->num_rows();
}

bool FreshRows::read(const iceberg::DataFile& file, int64_t begin_row, int64_t end_row,
                     const iceberg::Schema& projection,
                     const std::function<void(const Batch&, int64_t first_row)>& visit) const {
  const auto found = files_.find(file.path);
  if (found == files_.end() || found->second.rows != file.record_count) return false;
  const std::vector<iceberg::Field>& fields = found->second.schema.fields;
  std::vector<int> places;
  for (const iceberg::Field& wanted : projection.fields) {
    const auto field = std::ranges::find(fields, wanted.id, &iceberg::Field::id);
    if (field == fields.end() || field->type != wanted.type) return false;
    places.push_back(static_cast<int>(field - fields.begin()));
  }

  const auto form = to_arrow(projection);
  int64_t batch_row = 0;
  for (const Batch& batch : found->second.batches) {
    const int64_t first = std::max(begin_row, batch_row);
    const int64_t count = std::min(end_row, batch_row + batch->num_rows()) - first;
    if (count > 0) {
      arrow::ArrayVector columns;
      for (const int place : places) columns.push_back(batch->column(place)->Slice(first - batch_row, count));
      visit(arrow::RecordBatch::Make(form, count, std::move(columns)), first);
    }
    batch_row += batch->num_rows();
  }
  return true;
}

}  // namespace tarn::table
