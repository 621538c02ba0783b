#include "table/parquet_writer.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "table/chunk_writer.h"
#include "table/column_encoder.h"
#include "table/shredding.h"

namespace tarn::table {

FileLayout data_layout(const iceberg::TableMetadata& metadata, const iceberg::Schema& schema, int64_t memory_bytes) {
  FileLayout layout{schema, to_parquet(schema), write_settings_of(metadata)};
  layout.settings.row_group_size_bytes = std::min(layout.settings.row_group_size_bytes, memory_bytes / 2);
  for (const ParquetLeaf& leaf : layout.parquet.leaves) {
    if (leaf.field->type.kind != iceberg::TypeKind::kBoolean && wants_bloom_filter(metadata.properties, leaf.name)) {
      layout.bloom_leaves.push_back(static_cast<int>(layout.metrics.size()));
    }
    layout.metrics.push_back(metrics_mode_of(metadata.properties, leaf.name));
  }
  return layout;
}

ParquetWriter::ParquetWriter(io::Storage& storage, std::string location, const FileLayout& layout,
                             const arrow::RecordBatch& sample)
    : location_(std::move(location)), layout_(layout) {
  shred(*sample.Slice(0, kSampleRows), layout.schema,
        [&](const ShreddedColumn& column) { tries_dictionary_.push_back(values_repeat(column.values)); });
  while_writing(location_, [&] { file_ = std::make_unique<ChunkWriter>(storage, location_, layout); });
}

ParquetWriter::~ParquetWriter() = default;

void ParquetWriter::write(const arrow::RecordBatch& batch) {
  for (int64_t start = 0; start < batch.num_rows();) {
    const Batch part = batch.Slice(start, kRowGroupRows - rows_in_group_);
    while_writing(location_, [&] { encode(*part); });
    start += part->num_rows();
    if (rows_in_group_ == kRowGroupRows || buffered_bytes() >= layout_.settings.row_group_size_bytes) end_row_group();
  }
}

void ParquetWriter::begin_row_group() {
  columns_.reserve(layout_.parquet.leaves.size());
  for (int leaf = 0; leaf < std::ssize(layout_.parquet.leaves); ++leaf) {
    const bool has_bloom_filter = std::ranges::contains(layout_.bloom_leaves, leaf);
    columns_.emplace_back(file_->column(leaf), layout_.parquet.leaves[leaf], layout_.settings, tries_dictionary_[leaf],
                          has_bloom_filter ? &file_->begin_bloom_filter(leaf) : nullptr);
  }
}

void ParquetWriter::encode(const arrow::RecordBatch& batch) {
  if (columns_.empty()) begin_row_group();
  auto encoder = columns_.begin();
  shred(batch, layout_.schema, [&](const ShreddedColumn& column) { encoder++->add(column); });
  rows_in_group_ += batch.num_rows();
}

void ParquetWriter::end_row_group() {
  if (columns_.empty()) return;
  while_writing(location_, [&] {
    file_->add_row_group(std::exchange(rows_in_group_, 0), [&](const ChunkWriter::Chunk& chunk) {
      chunk.nan_count += columns_[chunk.leaf].nan_count();
      return columns_[chunk.leaf].finish(*file_->open_pages(chunk), chunk.description);
    });
  });
  columns_.clear();
}

int64_t ParquetWriter::written_bytes() const { return file_->sink().size_bytes(); }

int64_t ParquetWriter::buffered_bytes() const {
  int64_t bytes = 0;
  for (const ColumnEncoder& column : columns_) bytes += column.buffered_bytes();
  return bytes;
}

int64_t ParquetWriter::held_memory_bytes() const {
  return file_->row_group_count() * std::ssize(layout_.parquet.leaves) * 2 * kKiB + file_->sink().buffered_bytes();
}

iceberg::DataFile ParquetWriter::close() {
  end_row_group();
  iceberg::DataFile file;
  while_writing(location_, [&] { file = file_->close(); });
  return file;
}

}  // namespace tarn::table
