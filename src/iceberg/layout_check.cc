#include "iceberg/layout_check.h"

#include <algorithm>
#include <format>
#include <set>
#include <utility>

#include "base/error.h"

namespace tarn::iceberg {
namespace {

[[noreturn]] void refuse_layout(std::string message, std::string hint = {}) {
  throw Error(ErrorKind::kInvalidData, std::move(message), std::move(hint));
}

void check_ids_and_names(const std::vector<Field>& fields, std::set<FieldId>& ids) {
  std::set<std::string_view> names;
  for (const Field& field : fields) {
    if (!names.insert(field.name).second) refuse_layout(std::format("two fields are named `{}`", field.name));
    if (!ids.insert(field.id).second) {
      refuse_layout(std::format("field `{}` repeats id {}", field.name, std::to_underlying(field.id)));
    }
    check_ids_and_names(field.type.fields, ids);
  }
}

bool is_inside_collection(const Schema& schema, FieldId id) {
  const std::vector<Field>* fields = &schema.fields;
  for (const int index : schema.path_to(id)) {
    const Field& field = (*fields)[index];
    if (field.id != id && field.type.kind != TypeKind::kStruct) return true;
    fields = &field.type.fields;
  }
  return false;
}

void check_transform_source(const Schema& schema, FieldId source_id, const Transform& transform, std::string_view use) {
  if (transform.kind == TransformKind::kVoid) return;
  const Field* source = schema.find(source_id);
  if (source == nullptr) {
    refuse_layout(
        std::format("the table is {} by field {}, which its schema lacks", use, std::to_underlying(source_id)),
        std::format("keep that column, or first change how the table is {}", use));
  }
  if (transform.kind == TransformKind::kUnknown) return;
  if (!transform.accepts(source->type) || is_inside_collection(schema, source_id)) {
    refuse_layout(std::format("the table cannot be {} by {} of `{}`", use, to_string(transform), source->name));
  }
}

}  // namespace

void check_new_schema(const Schema& schema, int format_version) {
  std::set<FieldId> ids;
  check_ids_and_names(schema.fields, ids);
  for (const Field& field : schema.fields) {
    if (min_format_version(field.type) <= format_version) continue;
    refuse_layout(std::format("column `{}`: {} is not supported until v{} of the format", field.name,
                              to_string(field.type), min_format_version(field.type)));
  }
  for (const FieldId id : schema.identifier_field_ids) {
    const Field* field = schema.find(id);
    if (field == nullptr || !field->required || field->type.is_nested() || field->type.kind == TypeKind::kFloat ||
        field->type.kind == TypeKind::kDouble || is_inside_collection(schema, id)) {
      refuse_layout(std::format("field {} cannot identify rows", std::to_underlying(id)),
                    "an identifier field must be required and primitive, and no float or double");
    }
  }
}

void check_new_spec(const PartitionSpec& spec, const TableMetadata& metadata) {
  std::set<FieldId> ids;
  std::set<std::string_view> names;
  for (const PartitionField& field : spec.fields) {
    if (!ids.insert(field.id).second || !names.insert(field.name).second) {
      refuse_layout(std::format("partition field `{}` repeats a name or an id", field.name));
    }
    const auto clashes = [&](const PartitionField& other) {
      const bool voided = field.transform.kind == TransformKind::kVoid || other.transform.kind == TransformKind::kVoid;
      return other.id == field.id &&
             (other.source_id != field.source_id || (other.transform != field.transform && !voided));
    };
    for (const PartitionSpec& earlier : metadata.specs) {
      if (!std::ranges::any_of(earlier.fields, clashes)) continue;
      refuse_layout(std::format("partition field `{}` has id {}, which means something else in spec {}", field.name,
                                std::to_underlying(field.id), earlier.id));
    }
  }
}

void check_current_layout(const TableMetadata& metadata) {
  const Schema& schema = metadata.schema();
  for (const PartitionField& field : metadata.spec().fields) {
    check_transform_source(schema, field.source_id, field.transform, "partitioned");
  }
  for (const SortField& field : metadata.sort_order().fields) {
    check_transform_source(schema, field.source_id, field.transform, "sorted");
  }
}

}  // namespace tarn::iceberg
