#include "table/table_reader.h"

#include <arrow/record_batch.h>

#include <vector>

#include "table/deleted_rows.h"
#include "table/file_reader.h"

namespace tarn::table {

void read_live_rows(FileReader& reader, const iceberg::RowSet& deleted, const iceberg::Schema& projection,
                    const std::function<void(const Batch&)>& visit) {
  auto next_deleted = deleted.begin();
  const auto no_more = deleted.end();
  std::vector<uint32_t> live;
  const auto visit_live = [&](const Batch& batch, int64_t first_row) {
    const auto end = static_cast<uint64_t>(first_row + batch->num_rows());
    if (next_deleted == no_more || *next_deleted >= end) return visit(batch);
    live.clear();
    uint32_t row = 0;
    for (; next_deleted != no_more && *next_deleted < end; ++next_deleted, ++row) {
      while (row < *next_deleted - first_row) live.push_back(row++);
    }
    while (row < batch->num_rows()) live.push_back(row++);
    if (!live.empty()) visit(take_rows(batch, live));
  };
  for (size_t group = 0; group < reader.row_groups().size(); ++group) reader.read(group, projection, visit_live);
}

void read_rows(io::Storage& storage, const iceberg::TableMetadata& metadata, const iceberg::ScanPlan& plan,
               const iceberg::Schema& projection, const std::function<void(const Batch&)>& visit) {
  DeletedRows deleted(storage, metadata);
  for (const iceberg::ScanFile& file : plan.files) {
    FileReader reader(storage, metadata, file.data);
    read_live_rows(reader, deleted.of(file), projection, visit);
  }
}

}  // namespace tarn::table
