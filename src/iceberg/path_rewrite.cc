#include "iceberg/path_rewrite.h"

#include <algorithm>
#include <ranges>
#include <type_traits>
#include <utility>

#include "avro/container.h"
#include "base/error.h"
#include "iceberg/json.h"
#include "iceberg/manifest_fields.h"

namespace tarn::iceberg {
namespace {

/// Moves Avro values from a decoder to an encoder, with some of them replaced.
class RecordCopier {
 public:
  RecordCopier(avro::Decoder& in, avro::Encoder& out) : in_(in), out_(out) {}

  /// `copy_field(id, schema)` is called for each field that has an id and is not null, and must call one method.
  template <typename CopyField>
  void copy_record(const avro::Schema& record, const CopyField& copy_field) {
    for (const avro::Field& field : record.fields) {
      const std::string_view start = in_.rest();
      const avro::Schema& branch = in_.read_branch(*field.schema);
      write_since(start);
      if (field.id && branch.kind != avro::Kind::kNull) {
        copy_field(*field.id, branch);
      } else {
        keep(branch);
      }
    }
  }

  void keep(const avro::Schema& schema) {
    const std::string_view start = in_.rest();
    in_.skip(schema);
    write_since(start);
  }

  template <typename Scalar>
  void replace(const avro::Schema& schema, const Scalar& value) {
    in_.skip(schema);
    write(schema, value);
  }

  void replace_list(const avro::Schema& array, std::span<const int64_t> numbers) {
    in_.skip(array);
    out_.write_items(numbers, [&](int64_t number) { write(*array.items, number); });
  }

  template <typename Statistic>
  void replace_map(const avro::Schema& array, std::span<const ColumnStats> columns,
                   std::optional<Statistic> ColumnStats::* statistic) {
    const std::vector<avro::Field>& pair = array.items->fields;
    if (pair.size() != 2) throw Error(ErrorKind::kInvalidData, "a map of statistics lacks a key and a value");
    in_.skip(array);
    const auto is_known = [&](const ColumnStats& column) { return (column.*statistic).has_value(); };
    out_.write_items(columns | std::views::filter(is_known), [&](const ColumnStats& column) {
      write(*pair[0].schema, int64_t{std::to_underlying(column.field_id)});
      write(*pair[1].schema, *(column.*statistic));
    });
  }

 private:
  void write_since(std::string_view start) { out_.write_fixed(start.substr(0, start.size() - in_.rest().size())); }

  template <typename Scalar>
  void write(const avro::Schema& schema, const Scalar& value) {
    if (schema.kind == avro::Kind::kUnion) {
      const auto is_value = [](const avro::SchemaPtr& branch) { return branch->kind != avro::Kind::kNull; };
      out_.write_long(std::ranges::find_if(schema.branches, is_value) - schema.branches.begin());
    }
    if constexpr (std::is_same_v<Scalar, std::string>) {
      out_.write_bytes(value);
    } else {
      out_.write_long(value);
    }
  }

  avro::Decoder& in_;
  avro::Encoder& out_;
};

/// `copy_field(copier, row, id, schema)` gets the fields of each record, with its row of `rows`.
template <typename Row, typename CopyField>
std::string rewrite_records(std::string_view bytes, std::span<const Row> rows, IdSource& ids,
                            const CopyField& copy_field) {
  const avro::ContainerReader reader(bytes);
  avro::ContainerWriter writer(reader.metadata().at("avro.schema"), reader.metadata(), ids);
  auto row = rows.begin();
  reader.read_records([&](avro::Decoder& in) {
    ensure(row != rows.end(), "a file is rewritten with the rows that were read from it");
    RecordCopier copier(in, writer.next_record());
    copier.copy_record(reader.schema(),
                       [&](int32_t id, const avro::Schema& schema) { copy_field(copier, *row, id, schema); });
    ++row;
  });
  return std::move(writer).finish();
}

void copy_position_delete_field(RecordCopier& copier, const DataFile& file, int32_t id, const avro::Schema& schema) {
  switch (id) {
    case field_ids::kSplitOffsets: return copier.replace_list(schema, file.split_offsets);
    case field_ids::kColumnSizes: return copier.replace_map(schema, file.columns, &ColumnStats::size_bytes);
    case field_ids::kLowerBounds: return copier.replace_map(schema, file.columns, &ColumnStats::lower_bound);
    case field_ids::kUpperBounds: return copier.replace_map(schema, file.columns, &ColumnStats::upper_bound);
    default: return copier.keep(schema);
  }
}

void copy_data_file_field(RecordCopier& copier, const DataFile& file, int32_t id, const avro::Schema& schema) {
  switch (id) {
    case field_ids::kFilePath: return copier.replace(schema, file.path);
    case field_ids::kFileSize: return copier.replace(schema, file.size_bytes);
    case field_ids::kReferencedDataFile: return copier.replace(schema, file.referenced_data_file.value());
    default:
      if (file.content != FileContent::kPositionDeletes) return copier.keep(schema);
      return copy_position_delete_field(copier, file, id, schema);
  }
}

}  // namespace

std::string rewrite_manifest_list(std::string_view bytes, std::span<const ManifestFile> manifests, IdSource& ids) {
  const auto copy = [](RecordCopier& copier, const ManifestFile& manifest, int32_t id, const avro::Schema& schema) {
    if (id == field_ids::kManifestPath) return copier.replace(schema, manifest.path);
    if (id == field_ids::kManifestLength) return copier.replace(schema, manifest.size_bytes);
    copier.keep(schema);
  };
  return rewrite_records(bytes, manifests, ids, copy);
}

std::string rewrite_manifest(std::string_view bytes, std::span<const ManifestEntry> entries, IdSource& ids) {
  const auto copy = [](RecordCopier& copier, const ManifestEntry& entry, int32_t id, const avro::Schema& schema) {
    if (id != field_ids::kDataFile) return copier.keep(schema);
    copier.copy_record(schema, [&](int32_t field_id, const avro::Schema& field) {
      copy_data_file_field(copier, entry.file, field_id, field);
    });
  };
  return rewrite_records(bytes, entries, ids, copy);
}

void rewrite_statistics_paths(TableMetadata& metadata, const PathMap& map) {
  if (metadata.unknown_fields.empty()) return;
  Json fields = parse_json(metadata.unknown_fields);
  for (const char* key : {"statistics", "partition-statistics"}) {
    if (optional_array(fields, key).empty()) continue;
    for (Json& file : fields[key]) file["statistics-path"] = map(required_member<std::string>(file, "statistics-path"));
  }
  metadata.unknown_fields = dump_json(fields);
}

}  // namespace tarn::iceberg
