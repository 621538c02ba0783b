#include "iceberg/name_mapping.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "iceberg/json.h"

namespace tarn::iceberg {
namespace {

std::vector<MappedField> mapped_fields_from_json(const Json::array_t& list) {
  std::vector<MappedField> fields;
  for (const Json& json : list) {
    MappedField& field = fields.emplace_back();
    for (const Json& name : optional_array(json, "names")) field.names.push_back(json_as<std::string>(name, "names"));
    field.id = optional_member<FieldId>(json, "field-id");
    field.fields = mapped_fields_from_json(optional_array(json, "fields"));
  }
  return fields;
}

Json mapped_fields_to_json(const std::vector<MappedField>& fields) {
  Json list = Json::array();
  for (const MappedField& field : fields) {
    Json& json = list.emplace_back(Json::object());
    json["names"] = field.names;
    if (field.id) json["field-id"] = std::to_underlying(*field.id);
    if (!field.fields.empty()) json["fields"] = mapped_fields_to_json(field.fields);
  }
  return list;
}

}  // namespace

std::string to_json(const std::vector<MappedField>& mapping) { return dump_json(mapped_fields_to_json(mapping)); }

std::vector<MappedField> name_mapping_of(const TableMetadata& metadata) {
  const auto found = metadata.properties.find(kNameMappingProperty);
  if (found == metadata.properties.end()) return {};
  return with_context("the table property `" + found->first + "`",
                      [&] { return mapped_fields_from_json(json_array(parse_json(found->second), "the mapping")); });
}

const MappedField* find_mapped(const std::vector<MappedField>& fields, std::string_view name) {
  const auto found =
      std::ranges::find_if(fields, [&](const MappedField& field) { return std::ranges::contains(field.names, name); });
  return found == fields.end() ? nullptr : &*found;
}

}  // namespace tarn::iceberg
