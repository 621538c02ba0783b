#include "table/parquet_writer.h"

#include <arrow/record_batch.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <utility>

#include "base/units.h"
#include "table/parquet_output.h"
#include "table/shredding.h"

namespace tarn::table {
namespace {

std::shared_ptr<parquet::WriterProperties> writer_properties(const FileLayout& layout,
                                                             const arrow::RecordBatch& sample) {
  parquet::WriterProperties::Builder builder = properties_builder(layout.settings);
  parquet::SchemaDescriptor columns;
  columns.Init(layout.parquet.root);
  int leaf = 0;
  shred(*sample.Slice(0, ParquetWriter::kSampleRows), layout.schema, [&](const ShreddedColumn& column) {
    if (!values_repeat(column.values)) builder.disable_dictionary(columns.Column(leaf)->path());
    ++leaf;
  });
  for (const int index : layout.bloom_leaves) {
    builder.enable_bloom_filter(columns.Column(index)->path(), {.ndv = ParquetWriter::kRowGroupRows, .fpp = 0.01});
  }
  return builder.build();
}

}  // namespace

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
    : location_(std::move(location)),
      layout_(layout),
      sink_(std::make_shared<ParquetSink>(storage.create(location_))),
      nan_counts_(layout.parquet.leaves.size()) {
  while_writing(location_, [&] {
    file_ = parquet::ParquetFileWriter::Open(sink_, layout.parquet.root, writer_properties(layout, sample),
                                             as_key_values(layout.footer_notes));
  });
}

// Parquet's writer finishes the file when it is destroyed, so it must lose the file first.
ParquetWriter::~ParquetWriter() { sink_->release(); }

void ParquetWriter::write(const arrow::RecordBatch& batch) {
  for (int64_t start = 0; start < batch.num_rows();) {
    const Batch part = batch.Slice(start, kRowGroupRows - rows_in_group_);
    while_writing(location_, [&] { encode(*part); });
    start += part->num_rows();
    if (rows_in_group_ == kRowGroupRows || buffered_bytes() >= layout_.settings.row_group_size_bytes) end_row_group();
  }
}

void ParquetWriter::encode(const arrow::RecordBatch& batch) {
  if (row_group_ == nullptr) row_group_ = file_->AppendBufferedRowGroup();
  int leaf = 0;
  shred(batch, layout_.schema, [&](const ShreddedColumn& column) {
    nan_counts_[leaf] += write_column(*row_group_->column(leaf), column, layout_.parquet.leaves[leaf]);
    ++leaf;
  });
  rows_in_group_ += batch.num_rows();
}

void ParquetWriter::end_row_group() {
  if (row_group_ == nullptr) return;
  while_writing(location_, [&] { std::exchange(row_group_, nullptr)->Close(); });
  rows_in_group_ = 0;
}

int64_t ParquetWriter::written_bytes() const { return sink_->size_bytes(); }

int64_t ParquetWriter::buffered_bytes() const {
  if (row_group_ == nullptr) return 0;
  const auto unpaged = row_group_->estimated_buffered_stats();
  return row_group_->total_compressed_bytes_written() + row_group_->total_compressed_bytes() + unpaged.value_bytes +
         unpaged.dict_bytes;
}

int64_t ParquetWriter::footer_memory_bytes() const {
  return file_->num_row_groups() *
         (std::ssize(layout_.parquet.leaves) * 2 * kKiB + std::ssize(layout_.bloom_leaves) * 256 * kKiB);
}

iceberg::DataFile ParquetWriter::close() {
  end_row_group();
  iceberg::DataFile file;
  while_writing(location_, [&] {
    file_->Close();
    file = describe_written(location_, *file_->metadata(), layout_, nan_counts_);
  });
  file.size_bytes = sink_->size_bytes();
  sink_->release()->close();
  return file;
}

}  // namespace tarn::table
