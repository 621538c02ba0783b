#include "table/transplant.h"

#include <arrow/record_batch.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <map>

#include "base/units.h"
#include "table/file_reader.h"
#include "table/parquet_input.h"
#include "table/parquet_output.h"

namespace tarn::table {
namespace {

constexpr std::string_view kParquetMagic = "PAR1";

bool stored_alike(const parquet::ColumnDescriptor& left, const parquet::ColumnDescriptor& right) {
  const bool has_length = left.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY;
  return left.physical_type() == right.physical_type() && (!has_length || left.type_length() == right.type_length()) &&
         left.logical_type()->Equals(*right.logical_type()) &&
         left.max_definition_level() == right.max_definition_level() &&
         left.max_repetition_level() == right.max_repetition_level();
}

class Transplant {
 public:
  Transplant(io::Storage& storage, const iceberg::TableMetadata& source, const iceberg::DataFile& file,
             const iceberg::TableMetadata& target, std::string location)
      : source_(source),
        file_(file),
        input_(storage, file),
        bytes_(storage.open(file.path)),
        rows_(storage, source, file),
        layout_(data_layout(target, target.schema(), kGiB)),
        location_(std::move(location)),
        sink_(std::make_shared<ParquetSink>(storage.create(location_))),
        nan_counts_(layout_.parquet.leaves.size()) {
    columns_.Init(layout_.parquet.root);
  }

  iceberg::DataFile run() {
    const auto footer = parquet::FileMetaDataBuilder::Make(&columns_, with_dictionary_);
    std::vector<std::optional<int>> alike;
    for (int leaf = 0; leaf < columns_.num_columns(); ++leaf) alike.push_back(find_alike(leaf));

    check(sink_->Write(kParquetMagic));
    for (int group = 0; group < input_.footer().num_row_groups(); ++group) {
      const auto stored = input_.footer().RowGroup(group);
      parquet::RowGroupMetaDataBuilder& copy = *footer->AppendRowGroup();
      copy.set_num_rows(stored->num_rows());
      int64_t uncompressed_bytes = 0;
      for (int leaf = 0; leaf < columns_.num_columns(); ++leaf) {
        parquet::ColumnChunkMetaDataBuilder& chunk = *copy.NextColumnChunk();
        uncompressed_bytes +=
            alike[leaf] ? copy_chunk(*stored->ColumnChunk(*alike[leaf]), chunk) : encode_chunk(group, leaf, chunk);
      }
      copy.Finish(uncompressed_bytes);
    }
    const auto finished = footer->Finish();
    parquet::WriteFileMetaData(*finished, sink_.get());

    iceberg::DataFile written = describe_written(location_, *finished, layout_, nan_counts_);
    written.size_bytes = sink_->size_bytes();
    sink_->release()->close();
    return written;
  }

 private:
  const iceberg::Field& source_field(int leaf) const {
    return *source_.schema().find(layout_.parquet.leaves[leaf].field->name);
  }

  /// The source file's column whose bytes serve for this leaf. Takes over its count of NaNs.
  std::optional<int> find_alike(int leaf) {
    const parquet::FileMetaData& footer = input_.footer();
    const iceberg::Field& field = source_field(leaf);
    const iceberg::ColumnStats* stats = file_.stats(field.id);
    const bool is_real = field.type.kind == iceberg::TypeKind::kFloat || field.type.kind == iceberg::TypeKind::kDouble;
    // The new footer vouches for the statistics, so they must be our own library's.
    if (footer.created_by() != with_dictionary_->created_by() || (is_real && !(stats && stats->nan_count)))
      return std::nullopt;
    for (int column = 0; column < footer.num_columns(); ++column) {
      const parquet::ColumnDescriptor& stored = *footer.schema()->Column(column);
      if (stored.schema_node()->field_id() != std::to_underlying(field.id)) continue;
      if (!stored_alike(stored, *columns_.Column(leaf)) ||
          footer.RowGroup(0)->ColumnChunk(column)->compression() != layout_.settings.codec) {
        break;
      }
      if (is_real) nan_counts_[leaf] = *stats->nan_count;
      return column;
    }
    return std::nullopt;
  }

  /// This and encode_chunk() give the chunk's uncompressed size.
  int64_t copy_chunk(const parquet::ColumnChunkMetaData& stored, parquet::ColumnChunkMetaDataBuilder& copy) {
    const bool has_dictionary = stored.has_dictionary_page();
    const int64_t begin = has_dictionary ? stored.dictionary_page_offset() : stored.data_page_offset();
    const int64_t end = begin + stored.total_compressed_size();
    const int64_t start = sink_->size_bytes();
    for (int64_t offset = begin; offset < end; offset += kMiB) {
      check(sink_->Write(with_context(file_.path, [&] { return bytes_->read(offset, std::min(kMiB, end - offset)); })));
    }

    if (const auto statistics = stored.statistics()) {
      parquet::EncodedStatistics encoded = statistics->Encode();
      encoded.set_is_signed(copy.descr()->sort_order() == parquet::SortOrder::SIGNED);
      copy.SetStatistics(encoded);
    }
    std::map<parquet::Encoding::type, int32_t> dictionary_pages;
    std::map<parquet::Encoding::type, int32_t> data_pages;
    for (const parquet::PageEncodingStats& pages : stored.encoding_stats()) {
      (pages.page_type == parquet::PageType::DICTIONARY_PAGE ? dictionary_pages : data_pages)[pages.encoding] +=
          pages.count;
    }
    copy.Finish(stored.num_values(), has_dictionary ? start : 0, -1, start + stored.data_page_offset() - begin,
                end - begin, stored.total_uncompressed_size(), has_dictionary,
                has_dictionary && data_pages.contains(parquet::Encoding::PLAIN), dictionary_pages, data_pages);
    return stored.total_uncompressed_size();
  }

  int64_t encode_chunk(int group, int leaf, parquet::ColumnChunkMetaDataBuilder& chunk) {
    const ParquetLeaf& column = layout_.parquet.leaves[leaf];
    const iceberg::Schema wanted{.fields = {*column.field}};
    std::shared_ptr<parquet::ColumnWriter> writer;
    const auto encode = [&](const ShreddedColumn& values) {
      if (!writer) writer = open_chunk(chunk, values_repeat(values.values) ? *with_dictionary_ : *without_dictionary_);
      nan_counts_[leaf] += write_column(*writer, values, column);
    };
    rows_.read(group, {.fields = {source_field(leaf)}},
               [&](const Batch& batch, int64_t) { shred(*conform(batch, wanted), wanted, encode); });
    if (!writer) writer = open_chunk(chunk, *without_dictionary_);
    return writer->Close();
  }

  std::shared_ptr<parquet::ColumnWriter> open_chunk(parquet::ColumnChunkMetaDataBuilder& chunk,
                                                    const parquet::WriterProperties& properties) {
    auto pages = parquet::PageWriter::Open(sink_, layout_.settings.codec, &chunk, -1, -1, properties.memory_pool(),
                                           false, nullptr, nullptr, properties.page_checksum_enabled(), nullptr,
                                           nullptr, parquet::CodecOptions(layout_.settings.compression_level));
    return parquet::ColumnWriter::Make(&chunk, std::move(pages), &properties);
  }

  const iceberg::TableMetadata& source_;
  const iceberg::DataFile& file_;
  ParquetInput input_;
  std::unique_ptr<io::InputFile> bytes_;
  FileReader rows_;
  FileLayout layout_;
  std::string location_;
  std::shared_ptr<ParquetSink> sink_;
  std::vector<int64_t> nan_counts_;
  parquet::SchemaDescriptor columns_;
  std::shared_ptr<parquet::WriterProperties> with_dictionary_ = properties_builder(layout_.settings).build();
  std::shared_ptr<parquet::WriterProperties> without_dictionary_ =
      properties_builder(layout_.settings).disable_dictionary()->build();
};

}  // namespace

std::optional<iceberg::DataFile> transplant_file(io::Storage& storage, IdSource& ids,
                                                 const iceberg::TableMetadata& source, const iceberg::DataFile& file,
                                                 const iceberg::TableMetadata& target) {
  const WriteSettings settings = write_settings_of(target);
  const bool columns_match = std::ranges::all_of(target.schema().fields, [&](const iceberg::Field& field) {
    return !field.type.is_nested() && source.schema().find(field.name) != nullptr &&
           !wants_bloom_filter(target.properties, field.name);
  });
  const bool would_lose_lineage = target.format_version >= 3 && source.uuid == target.uuid;
  if (!columns_match || would_lose_lineage || !target.spec().fields.empty() || !target.sort_order().fields.empty() ||
      file.size_bytes > settings.target_file_size_bytes + settings.target_file_size_bytes / 4) {
    return std::nullopt;
  }
  const std::string location = settings.data_folder + "/" + ids.uuid() + ".parquet";
  iceberg::DataFile written;
  while_writing(location, [&] { written = Transplant(storage, source, file, target, location).run(); });
  written.spec_id = target.default_spec_id;
  return written;
}

}  // namespace tarn::table
