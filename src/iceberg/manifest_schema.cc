#include "iceberg/manifest_schema.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <set>

#include "iceberg/json.h"
#include "iceberg/manifest_fields.h"
#include "iceberg/partition_avro.h"
#include "iceberg/schema_json.h"

namespace tarn::iceberg {
namespace {

Json required_field(int32_t id, std::string_view name, Json type) {
  return {{"name", name}, {"type", std::move(type)}, {"field-id", id}};
}

Json optional_field(int32_t id, std::string_view name, Json type) {
  Json field = required_field(id, name, Json::array({"null", std::move(type)}));
  field["default"] = nullptr;
  return field;
}

Json avro_record(std::string_view name, Json::array_t fields) {
  return {{"type", "record"}, {"name", name}, {"fields", std::move(fields)}};
}

Json avro_array(int32_t element_id, Json items) {
  return {{"type", "array"}, {"items", std::move(items)}, {"element-id", element_id}};
}

/// Avro's own maps have string keys. The value's id follows the key's.
Json avro_int_map(int32_t key_id, std::string_view value_type) {
  Json entry = avro_record(std::format("k{}_v{}", key_id, key_id + 1),
                           {required_field(key_id, "key", "int"), required_field(key_id + 1, "value", value_type)});
  return {{"type", "array"}, {"logicalType", "map"}, {"items", std::move(entry)}};
}

Json avro_timestamp(std::string_view logical_type, bool has_zone) {
  return {{"type", "long"}, {"logicalType", logical_type}, {"adjust-to-utc", has_zone}};
}

/// Avro names are ASCII letters, digits and underscores, and do not start with a digit.
std::string sanitize_avro_name(std::string_view name) {
  std::string sanitized = name.empty() || (name[0] >= '0' && name[0] <= '9') ? "_" : "";
  for (const char c : name) {
    const bool allowed = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
    sanitized += allowed ? std::string(1, c) : std::format("_x{:X}", static_cast<uint8_t>(c));
  }
  return sanitized;
}

std::string claim_name(std::set<std::string>& taken, std::string name) {
  while (!taken.insert(name).second) name += '_';
  return name;
}

/// Each fixed type gets a name of its own, since not every reader follows a reference to an earlier one.
Json avro_partition_type(const Type& type, std::set<std::string>& type_names) {
  const auto fixed = [&](std::string name, int size_bytes) {
    return Json{{"type", "fixed"}, {"name", claim_name(type_names, std::move(name))}, {"size", size_bytes}};
  };
  switch (type.kind) {
    case TypeKind::kUnknown: return "int";  // a void field whose column is gone
    case TypeKind::kDate: return {{"type", "int"}, {"logicalType", "date"}};
    case TypeKind::kTime: return {{"type", "long"}, {"logicalType", "time-micros"}};
    case TypeKind::kTimestamp: return avro_timestamp("timestamp-micros", false);
    case TypeKind::kTimestampTz: return avro_timestamp("timestamp-micros", true);
    // The spec has Avro's fixed for this, but the Java library reads that with a length in front, and fails.
    case TypeKind::kFixed:
    case TypeKind::kBinary: return "bytes";
    case TypeKind::kUuid: {
      Json json = fixed("uuid_fixed", 16);
      json["logicalType"] = "uuid";
      return json;
    }
    case TypeKind::kDecimal: {
      Json json = fixed(std::format("decimal_{}_{}", type.precision, type.scale), decimal_size_bytes(type.precision));
      json.update({{"logicalType", "decimal"}, {"precision", type.precision}, {"scale", type.scale}});
      return json;
    }
    default: return to_string(type);  // the other types of v2 have the same names in Avro
  }
}

Json avro_partition_record(const PartitionSpec& spec, std::span<const Type> types) {
  std::set<std::string> field_names;
  std::set<std::string> type_names;
  Json::array_t fields;
  for (const auto& [field, type] : std::views::zip(spec.fields, types)) {
    const std::string name = claim_name(field_names, sanitize_avro_name(field.name));
    fields.push_back(optional_field(std::to_underlying(field.id), name, avro_partition_type(type, type_names)));
    if (name != field.name) fields.back()["iceberg-field-name"] = field.name;
  }
  return avro_record("r102", std::move(fields));
}

/// Readers bind a manifest's spec to the schema in its header, which must therefore still have the spec's columns.
const Schema& schema_for_spec(const TableMetadata& metadata, const PartitionSpec& spec) {
  const auto has_sources = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return field.transform.kind == TransformKind::kVoid || schema.find(field.source_id) != nullptr;
    });
  };
  if (has_sources(metadata.schema())) return metadata.schema();
  const auto latest = std::ranges::find_last_if(metadata.schemas, has_sources);
  return latest.empty() ? metadata.schema() : latest.front();
}

void drop_avro_fields(Json::array_t& fields, std::initializer_list<int32_t> ids) {
  std::erase_if(fields,
                [&](const Json& field) { return std::ranges::contains(ids, field["field-id"].get<int32_t>()); });
}

std::string make_manifest_file_schema(int format_version) {
  using namespace field_ids;
  Json::array_t summary = {
      required_field(kContainsNull, "contains_null", "boolean"),
      optional_field(kContainsNan, "contains_nan", "boolean"),
      optional_field(kLowerBound, "lower_bound", "bytes"),
      optional_field(kUpperBound, "upper_bound", "bytes"),
  };
  Json::array_t manifest = {
      required_field(kManifestPath, "manifest_path", "string"),
      required_field(kManifestLength, "manifest_length", "long"),
      required_field(kPartitionSpecId, "partition_spec_id", "int"),
      required_field(kManifestContent, "content", "int"),
      required_field(kManifestSequenceNumber, "sequence_number", "long"),
      required_field(kMinSequenceNumber, "min_sequence_number", "long"),
      required_field(kAddedSnapshotId, "added_snapshot_id", "long"),
      required_field(kAddedFiles, "added_files_count", "int"),
      required_field(kExistingFiles, "existing_files_count", "int"),
      required_field(kDeletedFiles, "deleted_files_count", "int"),
      required_field(kAddedRows, "added_rows_count", "long"),
      required_field(kExistingRows, "existing_rows_count", "long"),
      required_field(kDeletedRows, "deleted_rows_count", "long"),
      optional_field(kPartitions, "partitions", avro_array(508, avro_record("r508", std::move(summary)))),
      optional_field(kManifestKeyMetadata, "key_metadata", "bytes"),
  };
  if (format_version < 2) drop_avro_fields(manifest, {kManifestContent, kManifestSequenceNumber, kMinSequenceNumber});
  if (format_version >= 3) manifest.push_back(optional_field(kManifestFirstRowId, "first_row_id", "long"));
  return dump_json(avro_record("manifest_file", std::move(manifest)));
}

}  // namespace

std::string manifest_entry_schema(const PartitionSpec& spec, std::span<const Type> partition_types,
                                  int format_version) {
  using namespace field_ids;
  Json::array_t file = {
      required_field(kFileContent, "content", "int"),
      required_field(kFilePath, "file_path", "string"),
      required_field(kFileFormat, "file_format", "string"),
      required_field(kPartition, "partition", avro_partition_record(spec, partition_types)),
      required_field(kRecordCount, "record_count", "long"),
      required_field(kFileSize, "file_size_in_bytes", "long"),
      required_field(kBlockSize, "block_size_in_bytes", "long"),
      optional_field(kColumnSizes, "column_sizes", avro_int_map(117, "long")),
      optional_field(kValueCounts, "value_counts", avro_int_map(119, "long")),
      optional_field(kNullValueCounts, "null_value_counts", avro_int_map(121, "long")),
      optional_field(kNanValueCounts, "nan_value_counts", avro_int_map(138, "long")),
      optional_field(kLowerBounds, "lower_bounds", avro_int_map(126, "bytes")),
      optional_field(kUpperBounds, "upper_bounds", avro_int_map(129, "bytes")),
      optional_field(kFileKeyMetadata, "key_metadata", "bytes"),
      optional_field(kSplitOffsets, "split_offsets", avro_array(133, "long")),
      optional_field(kEqualityIds, "equality_ids", avro_array(136, "int")),
      optional_field(kSortOrderId, "sort_order_id", "int"),
  };
  if (format_version >= 3) file.push_back(optional_field(kFileFirstRowId, "first_row_id", "long"));
  file.push_back(optional_field(kReferencedDataFile, "referenced_data_file", "string"));
  if (format_version >= 3) {
    file.push_back(optional_field(kContentOffset, "content_offset", "long"));
    file.push_back(optional_field(kContentSize, "content_size_in_bytes", "long"));
  }
  const bool is_v1 = format_version < 2;
  if (is_v1) {
    drop_avro_fields(file, {kFileContent, kEqualityIds, kReferencedDataFile});
  } else {
    drop_avro_fields(file, {kBlockSize});
  }
  Json::array_t entry = {
      required_field(kStatus, "status", "int"),
      (is_v1 ? required_field : optional_field)(kSnapshotId, "snapshot_id", "long"),
      optional_field(kSequenceNumber, "sequence_number", "long"),
      optional_field(kFileSequenceNumber, "file_sequence_number", "long"),
      required_field(kDataFile, "data_file", avro_record("r2", std::move(file))),
  };
  if (is_v1) drop_avro_fields(entry, {kSequenceNumber, kFileSequenceNumber});
  return dump_json(avro_record("manifest_entry", std::move(entry)));
}

avro::Metadata manifest_metadata(const TableMetadata& metadata, const PartitionSpec& spec, bool holds_deletes) {
  const Schema& schema = schema_for_spec(metadata, spec);
  return {{"schema", dump_json(schema_to_json(schema))},
          {"schema-id", std::to_string(schema.id)},
          {"partition-spec", dump_json(partition_fields_to_json(spec.fields))},
          {"partition-spec-id", std::to_string(spec.id)},
          {"format-version", std::to_string(metadata.format_version)},
          {"content", holds_deletes ? "deletes" : "data"}};
}

const std::string& manifest_file_schema(int format_version) {
  static const std::array schemas = {make_manifest_file_schema(1), make_manifest_file_schema(2),
                                     make_manifest_file_schema(3)};
  return schemas.at(format_version - 1);
}

}  // namespace tarn::iceberg
