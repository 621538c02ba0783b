#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "project/table_config.h"
#include "project/value_reader.h"

namespace tarn::project {

/// Sets the table's `columns` and `pii` from its `schema`. Its source must have been read. Tags go to `properties`.
void read_columns(ValueReader& reader, const YamlNode* schema, TableConfig& table, iceberg::Properties& properties);

/// A model's `schema`, whose keys have been checked. Tags go to `properties`.
std::vector<ColumnConfig> read_model_columns(ValueReader& reader, const YamlNode* schema,
                                             iceberg::Properties& properties);

/// Without regard to case. Null if it is not declared.
const ColumnConfig* find_column(std::span<const ColumnConfig> columns, std::string_view name);

/// What `declared` calls a stored column today.
std::string current_name(std::span<const ColumnConfig> declared, const std::string& stored_name);

}  // namespace tarn::project
