#include "merge/picked_rows.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "table/cells.h"

namespace tarn::merge {

const PickedRows::Group* PickedRows::find(size_t file, size_t row_group) {
  const std::scoped_lock lock(mutex_);
  const auto found = groups_.find({file, row_group});
  return found == groups_.end() ? nullptr : &found->second;
}

bool PickedRows::take_room(int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  free_bytes_ -= bytes;
  return free_bytes_ >= 0;
}

void PickedRows::read(size_t file, table::FileReader& reader, size_t row_group, const iceberg::Schema& projection,
                      std::span<const uint32_t> rows, const table::FileReader::PickedVisitor& visit) {
  const auto is_kept = [&](const iceberg::Field& column) { return schema_.find(column.id) != nullptr; };
  const Group* kept = find(file, row_group);
  if (!std::ranges::all_of(projection.fields, is_kept) ||
      (kept ? !std::ranges::includes(kept->rows, rows) : !take_room(0))) {
    return reader.read_rows(row_group, projection, rows, visit);
  }

  if (kept == nullptr) {
    Group group{.rows = {std::from_range, rows}};
    bool fits = true;
    reader.read_rows(row_group, schema_, rows, [&](const table::Batch& batch, std::span<const uint32_t> its_rows) {
      fits = fits && take_room(table::bytes_held_by(*batch) + std::ssize(its_rows) * int64_t{sizeof(uint32_t)});
      if (fits) group.batches.push_back(batch);
      visit(table::conform(batch, projection), its_rows);
    });
    const std::scoped_lock lock(mutex_);
    if (fits) groups_.try_emplace({file, row_group}, std::move(group));
    return;
  }

  auto kept_row = kept->rows.begin();
  for (const table::Batch& batch : kept->batches) {
    std::vector<uint32_t> places;
    for (uint32_t place = 0; place < batch->num_rows(); ++place, ++kept_row) {
      if (places.size() < rows.size() && rows[places.size()] == *kept_row) places.push_back(place);
    }
    if (!places.empty()) visit(table::take_rows(table::conform(batch, projection), places), rows.first(places.size()));
    rows = rows.subspan(places.size());
  }
}

}  // namespace tarn::merge
