#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_metadata.h"

namespace tarn::iceberg {

/// Gives ids to the columns of data files that were written without them.
struct MappedField {
  std::vector<std::string> names;
  std::optional<FieldId> id;
  std::vector<MappedField> fields;  // a list's is "element"; a map's are "key" and "value"
};

constexpr std::string_view kNameMappingProperty = "schema.name-mapping.default";

/// The value of that property.
std::string to_json(const std::vector<MappedField>& mapping);

/// Empty if the table has none.
std::vector<MappedField> name_mapping_of(const TableMetadata& metadata);

const MappedField* find_mapped(const std::vector<MappedField>& fields, std::string_view name);

}  // namespace tarn::iceberg
