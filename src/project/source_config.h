#pragma once

#include "project/lake_layout.h"
#include "project/table_config.h"
#include "project/value_reader.h"

namespace tarn::project {

/// The `source` of a table's top-level map.
SourceConfig read_source(ValueReader& reader, const YamlNode& table, const LakePaths& lake);

/// Whether its rows come without an operation and a log position of their own.
inline bool is_plain(const SourceConfig& source) {
  return !source.has_connect_messages() && source.format != SourceFormat::kDms && !source.is_database();
}

}  // namespace tarn::project
