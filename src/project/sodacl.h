#pragma once

#include "project/check_set.h"
#include "project/yaml.h"

// The Soda Checks Language, as Soda Core 3 reads it.
namespace tarn::project {

/// One item of a table's or model's `checks`.
void read_sodacl_check(const YamlNode& item, const catalog::TableName& table, CheckSet& checks);

/// A file's sections, but for `checks`, which names no table.
void read_sodacl_file(const YamlNode& file, CheckSet& checks);

/// That section, as being about `table`.
void read_sodacl_unnamed(const YamlNode& file, const catalog::TableName& table, CheckSet& checks);

}  // namespace tarn::project
