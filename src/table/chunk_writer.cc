#include "table/chunk_writer.h"

#include <arrow/record_batch.h>
#include <parquet/file_writer.h>

#include <utility>

namespace tarn::table {

bool stored_alike(const parquet::ColumnDescriptor& left, const parquet::ColumnDescriptor& right) {
  const bool has_length = left.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  return left.physical_type() == right.physical_type() && (!has_length || left.type_length() == right.type_length()) &&
         left.logical_type()->Equals(*right.logical_type()) &&
         left.max_definition_level() == right.max_definition_level() &&
         left.max_repetition_level() == right.max_repetition_level();
}

ChunkWriter::ChunkWriter(io::Storage& storage, std::string location, const FileLayout& layout)
    : location_(std::move(location)),
      layout_(layout),
      sink_(std::make_shared<ParquetSink>(storage.create(location_))),
      nan_counts_(layout.parquet.leaves.size()),
      with_dictionary_(properties_builder(layout.settings).build()),
      without_dictionary_(properties_builder(layout.settings).disable_dictionary()->build()) {
  columns_.Init(layout.parquet.root);
  footer_ = parquet::FileMetaDataBuilder::Make(&columns_, with_dictionary_);
  check(sink_->Write(std::string_view("PAR1")));
}

void ChunkWriter::add_row_group(int64_t rows, const std::function<int64_t(const Chunk&)>& write_chunk) {
  parquet::RowGroupMetaDataBuilder& group = *footer_->AppendRowGroup();
  group.set_num_rows(rows);
  int64_t uncompressed_bytes = 0;
  for (int leaf = 0; leaf < columns_.num_columns(); ++leaf) {
    uncompressed_bytes += write_chunk({leaf, *group.NextColumnChunk(), nan_counts_[leaf]});
  }
  group.Finish(uncompressed_bytes);
}

int64_t ChunkWriter::encode(const Chunk& chunk, const Batches& batches) {
  const ParquetLeaf& leaf = layout_.parquet.leaves[chunk.leaf];
  const iceberg::Schema wanted{.fields = {*leaf.field}};
  std::shared_ptr<parquet::ColumnWriter> writer;
  const auto open = [&](bool has_dictionary) {
    writer = parquet::ColumnWriter::Make(&chunk.description, open_pages(chunk),
                                         (has_dictionary ? with_dictionary_ : without_dictionary_).get());
  };
  const auto write = [&](const ShreddedColumn& values) {
    if (!writer) open(values_repeat(values.values));
    chunk.nan_count += write_column(*writer, values, leaf);
  };
  batches([&](const Batch& batch) { shred(*conform(batch, wanted), wanted, write); });
  if (!writer) open(false);
  return writer->Close();
}

std::unique_ptr<parquet::PageWriter> ChunkWriter::open_pages(const Chunk& chunk) {
  return parquet::PageWriter::Open(sink_, layout_.settings.codec, &chunk.description, -1, -1,
                                   with_dictionary_->memory_pool(), false, nullptr, nullptr,
                                   with_dictionary_->page_checksum_enabled(), nullptr, nullptr,
                                   parquet::CodecOptions(layout_.settings.compression_level));
}

iceberg::DataFile ChunkWriter::close() {
  const auto finished = footer_->Finish(as_key_values(layout_.footer_notes));
  parquet::WriteFileMetaData(*finished, sink_.get());
  iceberg::DataFile written = describe_written(location_, *finished, layout_, nan_counts_);
  written.size_bytes = sink_->size_bytes();
  sink_->release()->close();
  return written;
}

}  // namespace tarn::table
