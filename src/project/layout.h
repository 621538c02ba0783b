#pragma once

#include <span>
#include <string>
#include <vector>

#include "project/table_config.h"
#include "project/value_reader.h"

// A term's column need not be declared: it may be inferred, or come from a model's SQL. A declared one's type is
// checked.
namespace tarn::project {

std::vector<iceberg::PartitionTerm> read_partition_by(ValueReader& reader, const YamlNode* node,
                                                      std::span<const ColumnConfig> columns);
std::vector<iceberg::SortTerm> read_sort_by(ValueReader& reader, const YamlNode* node,
                                            std::span<const ColumnConfig> columns);
std::vector<std::string> read_z_order_by(ValueReader& reader, const YamlNode* node,
                                         std::span<const ColumnConfig> columns);
std::vector<std::string> read_bloom_filters(ValueReader& reader, const YamlNode* node,
                                            std::span<const ColumnConfig> columns);

}  // namespace tarn::project
