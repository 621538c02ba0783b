#include "merge/file_set.h"

#include <algorithm>
#include <utility>

#include "iceberg/row_lineage.h"

namespace tarn::merge {
namespace {

constexpr int64_t kSliceRows = 256 * 1024;

}  // namespace

FileSet::FileSet(io::Storage& storage, const iceberg::TableMetadata& metadata, iceberg::ScanPlan plan)
    : storage_(storage),
      metadata_(metadata),
      files_(std::move(plan.files)),
      first_ordinals_{0},
      deleted_(std::make_unique<table::DeletedRows>(storage, metadata)) {
  for (const iceberg::ScanFile& file : files_) first_ordinals_.push_back(rows() + file.data.file.record_count);
}

std::vector<FileSlice> FileSet::slices() const {
  std::vector<FileSlice> all;
  for (size_t index = 0; index < files_.size(); ++index) all.append_range(slices_of(index));
  return all;
}

std::vector<FileSlice> FileSet::slices_of(size_t index) const {
  std::vector<FileSlice> parts;
  const int64_t file_rows = file(index).record_count;
  for (int64_t row = 0; row < file_rows; row += kSliceRows) {
    parts.push_back({index, row, std::min(row + kSliceRows, file_rows)});
  }
  return parts;
}

iceberg::Schema FileSet::columns_named(std::span<const std::string> names) const {
  iceberg::Schema projection;
  for (const std::string& name : names) {
    if (const iceberg::Field* field = metadata_.schema().find(name)) projection.fields.push_back(*field);
  }
  return projection;
}

iceberg::Schema FileSet::columns_like(const iceberg::Schema& wanted) const {
  iceberg::Schema projection;
  for (const iceberg::Field& column : wanted.fields) {
    const bool is_lineage = column.id == iceberg::kRowIdFieldId || column.id == iceberg::kLastUpdatedFieldId;
    const iceberg::Field* field = is_lineage ? &column : metadata_.schema().find(column.name);
    if (field != nullptr) projection.fields.push_back(*field);
  }
  return projection;
}

void FileSet::for_each_row_group(const FileSlice& slice,
                                 const std::function<void(table::FileReader&, size_t row_group)>& visit) const {
  table::FileReader reader(storage_, metadata_, files_[slice.file].data);
  const std::vector<table::RowGroup>& groups = reader.row_groups();
  reader.check_row_count();
  if (fresh_rows_ != nullptr) reader.prefer(*fresh_rows_);
  for (size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].first_row >= slice.begin_row && groups[i].first_row < slice.end_row) visit(reader, i);
  }
}

void FileSet::keep_picked_rows(int64_t memory_bytes) {
  picked_ = std::make_unique<PickedRows>(metadata_.schema(), memory_bytes);
}

void FileSet::read_rows(size_t index, table::FileReader& file, size_t row_group, const iceberg::Schema& projection,
                        std::span<const uint32_t> rows, const table::FileReader::PickedVisitor& visit) const {
  if (rows.empty()) return;
  if (picked_) return picked_->read(index, file, row_group, projection, rows, visit);
  file.read_rows(row_group, projection, rows, visit);
}

bool has_stored_rows(const table::TableDraft& draft) {
  return draft.metadata().head() != nullptr && !draft.changes().files.remove_all;
}

FileSet stored_files(io::Storage& storage, const table::TableDraft& draft, iceberg::Filter filter) {
  const iceberg::TableMetadata& metadata = draft.metadata();
  const iceberg::ScanRequest request{.snapshot = has_stored_rows(draft) ? metadata.head() : nullptr,
                                     .filter = std::move(filter)};
  return {storage, metadata, iceberg::plan_scan(storage, metadata, request)};
}

}  // namespace tarn::merge
