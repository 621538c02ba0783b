#include "maintain/group_reader.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <utility>

#include "table/file_reader.h"
#include "table/small_files.h"

namespace tarn::maintain {
namespace {

constexpr int64_t kGroupSliceRows = int64_t{128} * 1024;
constexpr size_t kStretchesAhead = 4;

/// The rows of `batch` that are not dead, with their ordinals. Null if there are none.
table::Batch live_rows_of(const table::Batch& batch, const iceberg::RowSet& dead, int64_t first_row,
                          int64_t first_ordinal) {
  const int64_t rows = batch->num_rows();
  std::vector<uint32_t> live;
  live.reserve(rows);
  auto next_dead = dead.begin();
  bool has_dead = !dead.isEmpty() && next_dead.move_equalorlarger(static_cast<uint64_t>(first_row));
  for (int64_t row = 0; row < rows; ++row) {
    if (has_dead && *next_dead == static_cast<uint64_t>(first_row + row)) {
      has_dead = ++next_dead != dead.end();
    } else {
      live.push_back(row);
    }
  }
  if (live.empty()) return nullptr;
  std::vector<int64_t> ordinals(live.begin(), live.end());
  for (int64_t& ordinal : ordinals) ordinal += first_ordinal + first_row;
  const table::Batch kept = std::ssize(live) == rows ? batch : table::take_rows(batch, live);
  const auto column = std::make_shared<arrow::Int64Array>(live.size(), arrow::Buffer::FromVector(std::move(ordinals)));
  return table::unwrap(kept->AddColumn(kept->num_columns(), ordinal_field().name, column));
}

}  // namespace

iceberg::Field ordinal_field() {
  return {.id = iceberg::FieldId{-1}, .name = "_ordinal", .type = {.kind = iceberg::TypeKind::kLong}};
}

GroupReader::GroupReader(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileGroup& group)
    : storage_(storage), metadata_(metadata), group_(group), first_ordinals_{0} {
  for (const GroupFile& file : group.files)
    first_ordinals_.push_back(first_ordinals_.back() + file.file().record_count);
}

std::vector<std::vector<GroupSlice>> GroupReader::share(int64_t count) const {
  const auto total = static_cast<double>(group_.live_bytes() + 1);
  std::vector<std::vector<GroupSlice>> shares(count);
  double before = 0;
  for (size_t index = 0; index < group_.files.size(); ++index) {
    const GroupFile& file = group_.files[index];
    if (file.live_rows() == 0) continue;
    const int64_t rows = file.file().record_count;
    const double row_bytes = static_cast<double>(file.live_bytes()) / static_cast<double>(rows);
    for (int64_t row = 0; row < rows; row += kGroupSliceRows) {
      const GroupSlice slice{index, row, std::min(row + kGroupSliceRows, rows)};
      const double bytes = row_bytes * static_cast<double>(slice.end_row - row);
      const auto chosen = static_cast<int64_t>((before + bytes / 2) / total * static_cast<double>(count));
      shares[std::min(chosen, count - 1)].push_back(slice);
      before += bytes;
    }
  }
  std::erase_if(shares, [](const auto& slices) { return slices.empty(); });
  return shares;
}

void GroupReader::read(std::span<const GroupSlice> slices, const iceberg::Schema& projection,
                       const BatchVisitor& visit) const {
  while (!slices.empty()) {
    const size_t small = small_files_at_start(slices);
    const size_t joined = small > 1 ? read_joined(slices.first(small), projection, visit) : 0;
    const size_t count = joined > 0 ? joined : std::max<size_t>(small, 1);
    for (const GroupSlice& slice : slices.subspan(joined, count - joined)) read_slice(slice, projection, visit);
    slices = slices.subspan(count);
  }
}

void GroupReader::read_ahead(std::span<const GroupSlice> slices, const iceberg::Schema& projection, Executor& executor,
                             const BatchVisitor& visit) const {
  // Only joined files wait, since only their size in memory has a bound.
  struct Stretch {
    std::span<const GroupSlice> unread;
    arrow::RecordBatchVector joined;  // the rows before those
  };
  std::vector<Stretch> ready;
  while (!slices.empty() || !ready.empty()) {
    std::vector<Stretch> next;
    while (next.size() < kStretchesAhead && !slices.empty()) {
      next.push_back({slices.first(std::max<size_t>(small_files_at_start(slices), 1))});
      slices = slices.subspan(next.back().unread.size());
    }
    executor.run(next.size() + 1, [&](size_t task) {
      if (task == 0) {
        for (const Stretch& stretch : ready) {
          std::ranges::for_each(stretch.joined, std::cref(visit));
          read(stretch.unread, projection, visit);
        }
      } else if (Stretch& stretch = next[task - 1]; stretch.unread.size() > 1) {
        const auto keep = [&](const table::Batch& rows) { stretch.joined.push_back(rows); };
        stretch.unread = stretch.unread.subspan(read_joined(stretch.unread, projection, keep));
      }
    });
    ready = std::move(next);
  }
}

size_t GroupReader::read_joined(std::span<const GroupSlice> slices, const iceberg::Schema& projection,
                                const BatchVisitor& visit) const {
  const size_t first = slices.front().file;
  std::vector<const iceberg::ManifestEntry*> files;
  // Ordinals run on through neighbours only.
  for (size_t index = 0; index < slices.size() && slices[index].file == first + index; ++index) {
    files.push_back(&group_.files[first + index].scan.data);
  }
  const table::JoinedRows joined = table::read_small_files(storage_, metadata_, files, projection);
  iceberg::RowSet dead;
  for (size_t file = first; file < first + joined.files; ++file) {
    const auto before = static_cast<uint64_t>(first_ordinals_[file] - first_ordinals_[first]);
    for (const uint64_t row : group_.files[file].dead) {
      if (std::cmp_less(row, group_.files[file].file().record_count)) dead.add(before + row);
    }
  }
  int64_t first_row = 0;
  for (const table::Batch& batch : joined.batches) {
    if (const auto live = live_rows_of(batch, dead, first_row, first_ordinals_[first])) visit(live);
    first_row += batch->num_rows();
  }
  return joined.files;
}

size_t GroupReader::small_files_at_start(std::span<const GroupSlice> slices) const {
  constexpr size_t kMostFiles = 128;
  constexpr int64_t kMostRows = int64_t{16} * 1024;
  constexpr int64_t kMostBytes = kMiB;
  int64_t rows = 0;
  int64_t bytes = 0;
  size_t count = 0;
  for (; count < std::min(slices.size(), kMostFiles); ++count) {
    rows += group_.files[slices[count].file].file().record_count;
    bytes += group_.files[slices[count].file].file().size_bytes;
    if (rows > kMostRows || bytes > kMostBytes) break;
  }
  return count;
}

void GroupReader::read_slice(const GroupSlice& slice, const iceberg::Schema& projection,
                             const BatchVisitor& visit) const {
  const GroupFile& file = group_.files[slice.file];
  table::FileReader reader(storage_, metadata_, file.scan.data);
  const std::vector<table::RowGroup>& row_groups = reader.row_groups();
  reader.check_row_count();
  for (size_t index = 0; index < row_groups.size(); ++index) {
    if (row_groups[index].first_row < slice.begin_row || row_groups[index].first_row >= slice.end_row) continue;
    reader.read(index, projection, [&](const table::Batch& batch, int64_t first_row) {
      if (const auto live = live_rows_of(batch, file.dead, first_row, first_ordinals_[slice.file])) visit(live);
    });
  }
}

}  // namespace tarn::maintain
