#pragma once

#include <span>
#include <string_view>

#include "project/table_config.h"
#include "project/value_reader.h"

namespace tarn::project {

/// The keys that tables and models share, from a file's top-level map.
TableSettings read_settings(ValueReader& reader, const YamlNode& file, std::span<const ColumnConfig> columns,
                            WriteMode default_write_mode);

Retention read_retention(ValueReader& reader, const YamlNode* node);

/// Adds each tag to `properties`, with `prefix` before its name.
void read_tags(ValueReader& reader, const YamlNode* tags, std::string_view prefix, iceberg::Properties& properties);

}  // namespace tarn::project
