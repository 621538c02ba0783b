#include "iceberg/manifest_writer.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/units.h"
#include "iceberg/manifest_schema.h"
#include "iceberg/partition_avro.h"

namespace tarn::iceberg {
namespace {

std::vector<Type> writable_partition_types(const TableMetadata& metadata, const PartitionSpec& spec) {
  if (!can_write_manifests(metadata, spec)) {
    throw Error(
        ErrorKind::kUnsupported,
        std::format("cannot write to partition spec {}: it has a transform or a type that tarn does not know", spec.id),
        "change these files with the engine that partitioned them");
  }
  return metadata.partition_types(spec);
}

void collect_uuid_columns(const std::vector<Field>& fields, std::vector<FieldId>& ids) {
  for (const Field& field : fields) {
    if (field.type.kind == TypeKind::kUuid) ids.push_back(field.id);
    collect_uuid_columns(field.type.fields, ids);
  }
}

/// The spec orders UUIDs as bytes, but the Java library compares their halves as signed numbers. Given bounds on which
/// the two orders disagree it would skip files that match, so such bounds are left out.
bool uuid_orders_agree(std::string_view lower, std::string_view upper) {
  return lower.size() == 16 && upper.size() == 16 && (((lower[0] ^ upper[0]) | (lower[8] ^ upper[8])) & 0x80) == 0;
}

template <typename Number>
void write_optional_long(avro::Encoder& out, const std::optional<Number>& number) {
  if (out.write_presence(number.has_value())) out.write_long(*number);
}

void write_optional_bytes(avro::Encoder& out, const std::optional<std::string>& bytes) {
  if (out.write_presence(bytes.has_value())) out.write_bytes(*bytes);
}

template <typename Number>
void write_optional_array(avro::Encoder& out, const std::vector<Number>& numbers) {
  if (!out.write_presence(!numbers.empty())) return;
  out.write_items(numbers, [&](Number number) { out.write_long(static_cast<int64_t>(number)); });
}

void write_counts(avro::Encoder& out, const DataFile& file, std::optional<int64_t> ColumnStats::* count) {
  out.write_presence(true);
  const auto is_known = [&](const ColumnStats& column) { return (column.*count).has_value(); };
  out.write_items(file.columns | std::views::filter(is_known), [&](const ColumnStats& column) {
    out.write_long(std::to_underlying(column.field_id));
    out.write_long(*(column.*count));
  });
}

void write_partition_summary(avro::Encoder& out, const PartitionSummary& summary) {
  out.write_boolean(summary.contains_null);
  if (out.write_presence(summary.contains_nan.has_value())) out.write_boolean(*summary.contains_nan);
  write_optional_bytes(out, summary.lower_bound);
  write_optional_bytes(out, summary.upper_bound);
}

void write_manifest_file(avro::Encoder& out, const ManifestFile& manifest, int format_version) {
  ensure(manifest.has_counts(), "a listed manifest has its counts");
  out.write_bytes(manifest.path);
  out.write_long(manifest.size_bytes);
  out.write_long(manifest.spec_id);
  if (format_version >= 2) {
    out.write_long(manifest.holds_deletes ? 1 : 0);
    out.write_long(manifest.sequence_number);
    out.write_long(manifest.min_sequence_number);
  }
  out.write_long(std::to_underlying(manifest.added_snapshot_id));
  for (const auto& files : {manifest.added_files, manifest.existing_files, manifest.deleted_files})
    out.write_long(*files);
  for (const auto& rows : {manifest.added_rows, manifest.existing_rows, manifest.deleted_rows}) out.write_long(*rows);
  if (out.write_presence(manifest.partitions.has_value())) {
    out.write_items(*manifest.partitions,
                    [&](const PartitionSummary& summary) { write_partition_summary(out, summary); });
  }
  write_optional_bytes(out, manifest.key_metadata);
  if (format_version < 3) return;
  ensure(manifest.holds_deletes || manifest.first_row_id, "a data manifest of v3 has its first row id");
  write_optional_long(out, manifest.holds_deletes ? std::nullopt : manifest.first_row_id);
}

}  // namespace

bool can_write_manifests(const TableMetadata& metadata, const PartitionSpec& spec) {
  return std::ranges::equal(spec.fields, metadata.partition_types(spec),
                            [](const PartitionField& field, const Type& type) {
                              if (type.kind == TypeKind::kUnknown) return field.transform.kind == TransformKind::kVoid;
                              return !type.is_nested() && min_format_version(type) <= 2;
                            });
}

ManifestWriter::ManifestWriter(IdSource& ids, const TableMetadata& metadata, const Snapshot& snapshot, int spec_id,
                               bool holds_deletes)
    : format_version_(metadata.format_version),
      partition_types_(writable_partition_types(metadata, metadata.spec(spec_id))),
      container_(manifest_entry_schema(metadata.spec(spec_id), partition_types_, format_version_),
                 manifest_metadata(metadata, metadata.spec(spec_id), holds_deletes), ids),
      description_{.spec_id = spec_id,
                   .holds_deletes = holds_deletes,
                   .sequence_number = snapshot.sequence_number,
                   .added_snapshot_id = snapshot.id},
      bounds_(partition_types_.size()) {
  collect_uuid_columns(metadata.schema().fields, uuid_columns_);
  description_.reset_counts();
}

void ManifestWriter::write(const ManifestEntry& entry) {
  const DataFile& file = entry.file;
  ensure(file.spec_id == description_.spec_id && (file.content != FileContent::kData) == description_.holds_deletes,
         "a manifest's files are of one kind and one spec");
  ensure(!file.path.empty(), "a manifest lists files by path");
  ensure(format_version_ >= 3 || !file.is_deletion_vector(), "deletion vectors are only in v3");

  const bool inherits = entry.status == EntryStatus::kAdded && entry.sequence_number == description_.sequence_number;
  avro::Encoder& out = container_.next_record();
  out.write_long(std::to_underlying(entry.status));
  if (format_version_ < 2) {
    out.write_long(std::to_underlying(entry.snapshot_id));
  } else {
    write_optional_long(out, std::optional(std::to_underlying(entry.snapshot_id)));
    write_optional_long(out, inherits ? std::nullopt : std::optional(entry.sequence_number));
    write_optional_long(out, entry.status == EntryStatus::kAdded ? std::nullopt : entry.file_sequence_number);
  }
  write_file(out, file, inherits || description_.holds_deletes ? std::nullopt : file.first_row_id);

  description_.count(entry);
  widen_bounds(file.partition);
}

void ManifestWriter::write_file(avro::Encoder& out, const DataFile& file, std::optional<int64_t> first_row_id) const {
  if (format_version_ >= 2) out.write_long(std::to_underlying(file.content));
  out.write_bytes(file.path);
  out.write_bytes(file.format);
  encode_partition(out, partition_types_, file.partition);
  out.write_long(file.record_count);
  out.write_long(file.size_bytes);
  if (format_version_ < 2) out.write_long(64 * kMiB);  // a block size, which v1 requires and nobody reads
  write_counts(out, file, &ColumnStats::size_bytes);
  write_counts(out, file, &ColumnStats::value_count);
  write_counts(out, file, &ColumnStats::null_count);
  write_counts(out, file, &ColumnStats::nan_count);
  write_bounds(out, file, &ColumnStats::lower_bound);
  write_bounds(out, file, &ColumnStats::upper_bound);
  write_optional_bytes(out, file.key_metadata);
  write_optional_array(out, file.split_offsets);
  if (format_version_ >= 2) write_optional_array(out, file.equality_ids);
  write_optional_long(out, file.sort_order_id);
  if (format_version_ >= 3) write_optional_long(out, first_row_id);
  if (format_version_ >= 2) write_optional_bytes(out, file.referenced_data_file);
  if (format_version_ >= 3) {
    write_optional_long(out, file.content_offset);
    write_optional_long(out, file.content_size_bytes);
  }
}

void ManifestWriter::write_bounds(avro::Encoder& out, const DataFile& file,
                                  std::optional<std::string> ColumnStats::* bound) const {
  const auto is_usable = [&](const ColumnStats& column) {
    if (!std::ranges::contains(uuid_columns_, column.field_id)) return (column.*bound).has_value();
    return column.lower_bound && column.upper_bound && uuid_orders_agree(*column.lower_bound, *column.upper_bound);
  };
  out.write_presence(true);
  out.write_items(file.columns | std::views::filter(is_usable), [&](const ColumnStats& column) {
    out.write_long(std::to_underlying(column.field_id));
    out.write_bytes(*(column.*bound));
  });
}

void ManifestWriter::widen_bounds(const PartitionValues& partition) {
  for (auto [bounds, value] : std::views::zip(bounds_, partition)) {
    if (is_null(value)) {
      bounds.has_null = true;
    } else if (is_nan(value)) {
      bounds.has_nan = true;
    } else {
      if (is_null(bounds.lower) || compare(value, bounds.lower) < 0) bounds.lower = value;
      if (is_null(bounds.upper) || compare(value, bounds.upper) > 0) bounds.upper = value;
    }
  }
}

std::optional<std::vector<PartitionSummary>> ManifestWriter::partition_summaries() const {
  std::vector<PartitionSummary> summaries;
  for (const auto& [bounds, type] : std::views::zip(bounds_, partition_types_)) {
    PartitionSummary& summary = summaries.emplace_back(bounds.has_null, bounds.has_nan);
    if (is_null(bounds.lower)) continue;
    summary.lower_bound = value_to_bytes(type, bounds.lower);
    summary.upper_bound = value_to_bytes(type, bounds.upper);
    // A summary without bounds means that all values are null, so only the whole list can be left out.
    if (type.kind == TypeKind::kUuid && !uuid_orders_agree(*summary.lower_bound, *summary.upper_bound))
      return std::nullopt;
  }
  return summaries;
}

EncodedManifest ManifestWriter::finish() && {
  description_.partitions = partition_summaries();
  std::string bytes = std::move(container_).finish();
  description_.size_bytes = std::ssize(bytes);
  return {.description = std::move(description_), .bytes = std::move(bytes)};
}

std::string encode_manifest_list(IdSource& ids, int format_version, const Snapshot& snapshot,
                                 std::span<const ManifestFile> manifests) {
  const auto id_text = [](SnapshotId id) { return std::to_string(std::to_underlying(id)); };
  avro::Metadata header = {{"snapshot-id", id_text(snapshot.id)},
                           {"parent-snapshot-id", snapshot.parent_id.transform(id_text).value_or("null")},
                           {"format-version", std::to_string(format_version)}};
  if (format_version >= 2) header.emplace("sequence-number", std::to_string(snapshot.sequence_number));
  if (snapshot.first_row_id) header.emplace("first-row-id", std::to_string(*snapshot.first_row_id));
  avro::ContainerWriter list(manifest_file_schema(format_version), header, ids);
  for (const ManifestFile& manifest : manifests) write_manifest_file(list.next_record(), manifest, format_version);
  return std::move(list).finish();
}

}  // namespace tarn::iceberg
