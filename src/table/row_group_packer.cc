#include "table/row_group_packer.h"

#include <arrow/record_batch.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "base/units.h"
#include "iceberg/row_lineage.h"
#include "table/cells.h"
#include "table/new_files.h"
#include "table/page_filter.h"
#include "table/parquet_input.h"

namespace tarn::table {
namespace {

/// Files end between row groups, so those must be small beside them.
constexpr int64_t kLeastPackedFileBytes = 32 * kMiB;
/// A chunk's dictionary indexes wait in memory.
constexpr int64_t kMostFilteredRows = int64_t{4} * 1024 * 1024;

/// For each of these rows, 1 unless it is dead.
std::vector<uint8_t> live_flags(const iceberg::RowSet& dead, const RowGroup& rows) {
  std::vector<uint8_t> flags(rows.rows, 1);
  const auto first = static_cast<uint64_t>(rows.first_row);
  auto row = dead.begin();
  if (dead.isEmpty() || !row.move_equalorlarger(first)) return flags;
  for (const auto end = dead.end(); row != end && *row - first < flags.size(); ++row) flags[*row - first] = 0;
  return flags;
}

Batch flagged_rows(const Batch& batch, std::span<const uint8_t> flags) {
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < batch->num_rows(); ++row) {
    if (flags[row] != 0) rows.push_back(row);
  }
  return std::ssize(rows) == batch->num_rows() ? batch : take_rows(batch, rows);
}

}  // namespace

struct RowGroupPacker::State {
  io::Storage& storage;
  IdSource& ids;
  const iceberg::TableMetadata& source;
  iceberg::Schema schema;
  FileLayout layout;
  NewFiles finished{storage};
  iceberg::DataFile place;  // its spec and partition
  std::optional<ChunkWriter> file;
  std::string location;
  arrow::RecordBatchVector waiting;
  int64_t waiting_rows = 0;
  int64_t waiting_bytes = 0;

  State(io::Storage& storage_to_use, IdSource& ids_to_use, const iceberg::TableMetadata& read,
        const iceberg::TableMetadata& target, int64_t memory)
      : storage(storage_to_use),
        ids(ids_to_use),
        source(read),
        schema(target.format_version >= 3 ? iceberg::with_lineage(target.schema()) : target.schema()),
        layout(data_layout(target, schema, memory)) {}

  void add_row_group(int64_t rows, const std::function<int64_t(const ChunkWriter::Chunk&)>& write_chunk) {
    if (!file) location = layout.settings.data_folder + "/" + ids.uuid() + ".parquet";
    while_writing(location, [&] {
      if (!file) file.emplace(storage, location, layout);
      file->add_row_group(rows, write_chunk);
    });
    const int64_t target = layout.settings.target_file_size_bytes;
    if (file->sink().size_bytes() >= target - target / 10) close_file();
  }

  void close_file() {
    if (!file) return;
    iceberg::DataFile written;
    while_writing(location, [&] { written = file->close(); });
    file.reset();
    written.spec_id = place.spec_id;
    written.partition = place.partition;
    finished.add(std::move(written));
  }

  void wait(const Batch& rows) {
    constexpr int64_t kBytesPerArray = 512;
    if (rows->num_rows() == 0) return;
    waiting.push_back(rows);
    waiting_rows += rows->num_rows();
    waiting_bytes += bytes_of_rows(*rows) + rows->num_columns() * kBytesPerArray;
    const int64_t most_bytes =
        std::min(layout.settings.row_group_size_bytes, layout.settings.target_file_size_bytes / 2);
    if (waiting_rows >= ParquetWriter::kRowGroupRows || waiting_bytes >= most_bytes) write_waiting();
  }

  void write_waiting() {
    if (waiting.empty()) return;
    const Batch rows = join_batches(std::exchange(waiting, {}));
    waiting_rows = waiting_bytes = 0;
    add_row_group(rows->num_rows(), [&](const ChunkWriter::Chunk& chunk) {
      return file->encode(chunk, [&](const auto& write) { write(unwrap(rows->SelectColumns({chunk.leaf}))); });
    });
  }

  /// The input's leaf whose pages serve for this one. A lineage column's nulls must be filled in, so only if it has
  /// none.
  std::optional<int> find_alike(const ParquetInput& input, int group, int leaf) const {
    const iceberg::FieldId id = schema.fields[leaf].id;
    const parquet::FileMetaData& footer = input.footer();
    for (int column = 0; column < footer.num_columns(); ++column) {
      const parquet::ColumnDescriptor& stored = *footer.schema()->Column(column);
      if (stored.schema_node()->field_id() != std::to_underlying(id)) continue;
      if (!stored_alike(stored, file->column(leaf))) break;
      if (id != iceberg::kRowIdFieldId && id != iceberg::kLastUpdatedFieldId) return column;
      const auto statistics = footer.RowGroup(group)->ColumnChunk(column)->statistics();
      if (statistics && statistics->HasNullCount() && statistics->null_count() == 0) return column;
    }
    return std::nullopt;
  }

  void filter(FileReader& reader, int group, std::span<const uint8_t> keep, int64_t rows) {
    const ParquetInput& input = reader.input();
    write_waiting();
    const int64_t start = reader.row_groups()[group].first_row;
    add_row_group(rows, [&](const ChunkWriter::Chunk& chunk) {
      std::optional<int64_t> bytes;
      input.guard([&] {
        const auto alike = find_alike(input, group, chunk.leaf);
        if (!alike) return;
        bytes = filter_pages(*input.footer().RowGroup(group)->ColumnChunk(*alike), *input.pages(group, *alike), keep,
                             *file, chunk);
      });
      if (bytes) return *bytes;
      return file->encode(chunk, [&](const auto& write) {
        reader.read(group, {.fields = {schema.fields[chunk.leaf]}}, [&](const Batch& batch, int64_t first_row) {
          if (const Batch live = flagged_rows(batch, keep.subspan(first_row - start)); live->num_rows() > 0)
            write(live);
        });
      });
    });
  }
};

bool RowGroupPacker::can_write(const iceberg::TableMetadata& target) {
  return write_settings_of(target).target_file_size_bytes >= kLeastPackedFileBytes &&
         std::ranges::none_of(target.schema().fields, [&](const iceberg::Field& field) {
           return field.type.is_nested() || wants_bloom_filter(target.properties, field.name);
         });
}

RowGroupPacker::RowGroupPacker(io::Storage& storage, IdSource& ids, const iceberg::TableMetadata& source,
                               const iceberg::TableMetadata& target, int64_t memory_bytes,
                               iceberg::Properties footer_notes)
    : state_(std::make_unique<State>(storage, ids, source, target, memory_bytes)) {
  state_->layout.footer_notes = std::move(footer_notes);
}

RowGroupPacker::~RowGroupPacker() = default;

RowGroup RowGroupPacker::add(const iceberg::ManifestEntry& entry, const iceberg::RowSet& dead, int64_t begin_row,
                             int64_t end_row) {
  state_->place = {.spec_id = entry.file.spec_id, .partition = entry.file.partition};
  FileReader reader(state_->storage, state_->source, entry);
  reader.check_row_count();
  RowGroup taken;
  for (int index = 0; index < std::ssize(reader.row_groups()); ++index) {
    const RowGroup& group = reader.row_groups()[index];
    if (group.first_row < begin_row || group.first_row >= end_row) continue;
    if (taken.rows == 0) taken.first_row = group.first_row;
    taken.rows += group.rows;
    const std::vector<uint8_t> keep = live_flags(dead, group);
    const int64_t rows = std::ranges::count(keep, 1);
    if (rows >= kLargeRows && group.rows <= kMostFilteredRows &&
        reader.describe(index).size_bytes <= state_->layout.settings.target_file_size_bytes / 2) {
      state_->filter(reader, index, keep, rows);
    } else if (rows > 0) {
      reader.read(index, state_->schema, [&](const Batch& batch, int64_t first_row) {
        state_->wait(flagged_rows(batch, std::span(keep).subspan(first_row - group.first_row)));
      });
    }
  }
  return taken;
}

std::vector<iceberg::DataFile> RowGroupPacker::finish() {
  state_->write_waiting();
  state_->close_file();
  return state_->finished.hand_over();
}

}  // namespace tarn::table
