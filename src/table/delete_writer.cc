#include "table/delete_writer.h"

#include <arrow/api.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "iceberg/deletion_vector_writer.h"
#include "table/deleted_rows.h"
#include "table/new_files.h"
#include "table/parquet_writer.h"

namespace tarn::table {
namespace {

using RowsByPath = std::map<std::string_view, iceberg::RowSet>;
using DeletesByPartition = std::map<iceberg::PartitionValues, RowsByPath, iceberg::PartitionLess>;

iceberg::Schema position_delete_schema() {
  return {.fields = {
              {iceberg::kDeleteFilePathId, "file_path", {.kind = iceberg::TypeKind::kString}, /*required=*/true},
              {iceberg::kDeletePositionId, "pos", {.kind = iceberg::TypeKind::kLong}, /*required=*/true},
          }};
}

iceberg::DataFile write_delete_file(io::Storage& storage, const std::string& location, const WriteSettings& settings,
                                    const RowsByPath& deletes, int64_t at_least = 0) {
  const iceberg::Schema schema = position_delete_schema();
  // Whole bounds on the path let a planner match the file to its data files.
  const FileLayout layout{schema, to_parquet(schema), settings,
                          std::vector(schema.fields.size(), MetricsMode{MetricsMode::Kind::kFull})};
  constexpr int64_t kBatchRows = 4096;
  std::optional<ParquetWriter> writer;
  arrow::StringBuilder paths;
  arrow::Int64Builder positions;
  const auto write_batch = [&] {
    const arrow::ArrayVector columns{unwrap(paths.Finish()), unwrap(positions.Finish())};
    const Batch batch = arrow::RecordBatch::Make(to_arrow(layout.schema), columns[0]->length(), columns);
    if (!writer) writer.emplace(storage, location, layout, *batch);
    writer->write(*batch);
  };
  const auto add = [&](std::string_view path, uint64_t row) {
    if (positions.length() == kBatchRows) write_batch();
    check(paths.Append(path));
    check(positions.Append(static_cast<int64_t>(row)));
    --at_least;
  };
  for (const auto& [path, rows] : deletes) {
    for (const uint64_t row : rows) add(path, row);
  }
  while (at_least > 0) add(deletes.rbegin()->first, deletes.rbegin()->second.maximum());
  write_batch();

  iceberg::DataFile file = writer->close();
  file.content = iceberg::FileContent::kPositionDeletes;
  if (deletes.size() == 1) file.referenced_data_file = deletes.begin()->first;
  return file;
}

std::vector<iceberg::DataFile> write_position_deletes(io::Storage& storage, IdSource& ids,
                                                      const iceberg::TableMetadata& metadata,
                                                      std::span<const RowsToDelete> deletes) {
  std::map<int, DeletesByPartition> by_spec;
  for (const auto& [file, rows] : deletes) {
    const iceberg::DataFile& data = file->data.file;
    if (!rows.isEmpty()) by_spec[data.spec_id][data.partition][data.path] |= rows;
  }

  const WriteSettings settings = write_settings_of(metadata);
  NewFiles files(storage);
  for (const auto& [spec_id, partitions] : by_spec) {
    for (const auto& [partition, rows] : partitions) {
      const std::string location = settings.data_folder + "/" + ids.uuid() + "-deletes.parquet";
      iceberg::DataFile file = write_delete_file(storage, location, settings, rows);
      file.spec_id = spec_id;
      file.partition = partition;
      files.add(std::move(file));
    }
  }
  return files.hand_over();
}

/// Equality deletes stay in force beside a vector, so their rows are not looked for.
iceberg::RowSet rows_deleted_by_position(DeletedRows& deleted, iceberg::ScanFile file) {
  std::erase_if(file.deletes,
                [](const auto& entry) { return entry->file.content == iceberg::FileContent::kEqualityDeletes; });
  return deleted.of(file);
}

std::vector<iceberg::DataFile> write_vectors(io::Storage& storage, IdSource& ids,
                                             const iceberg::TableMetadata& metadata,
                                             std::span<const RowsToDelete> deletes) {
  std::map<std::string_view, std::vector<const RowsToDelete*>> by_path;
  for (const RowsToDelete& part : deletes) {
    if (!part.rows.isEmpty()) by_path[part.file->data.file.path].push_back(&part);
  }
  DeletedRows deleted(storage, metadata);
  iceberg::DeletionVectorWriter writer(storage,
                                       write_settings_of(metadata).data_folder + "/" + ids.uuid() + "-deletes.puffin");
  for (const auto& [path, parts] : by_path) {
    const iceberg::ScanFile& file = *parts.front()->file;
    iceberg::RowSet rows = rows_deleted_by_position(deleted, file);
    for (const RowsToDelete* part : parts) rows |= part->rows;
    writer.add(file.data.file, std::move(rows));
  }
  return std::move(writer).finish();
}

}  // namespace

std::vector<iceberg::DataFile> write_deletes(io::Storage& storage, IdSource& ids,
                                             const iceberg::TableMetadata& metadata,
                                             std::span<const RowsToDelete> deletes) {
  if (std::ranges::all_of(deletes, [](const RowsToDelete& part) { return part.rows.isEmpty(); })) return {};
  ensure(metadata.format_version >= 2, "a table that takes deletes is v2 or later");
  return metadata.format_version >= 3 ? write_vectors(storage, ids, metadata, deletes)
                                      : write_position_deletes(storage, ids, metadata, deletes);
}

iceberg::DataFile rewrite_position_deletes(io::Storage& storage, const std::string& location,
                                           std::map<std::string, iceberg::RowSet> rows_by_path, int64_t record_count) {
  RowsByPath deletes;
  for (auto& [path, rows] : rows_by_path) deletes.emplace(path, std::move(rows));
  ensure(!deletes.empty(), "a position delete file has a row");
  return write_delete_file(storage, location, write_settings_of({}), deletes, record_count);
}

}  // namespace tarn::table
