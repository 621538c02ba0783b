#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/value.h"

// Folders named `KEY=VALUE`, as Hive, Spark, Arrow and DuckDB write them.
namespace tarn::maintain {

struct HiveValue {
  std::string key;
  std::optional<std::string> text;  // none for Hive's null
};

/// Whether Hadoop's readers pass over this path: one of its names starts with `.` or, unless it is a partition, `_`.
bool is_hidden_path(std::string_view relative_path);

/// Those among the folders of a file's path, outermost first, percent-decoded.
std::vector<HiveValue> hive_values(std::string_view relative_path);

/// The first of int, long, date and timestamp that gives back every text as it is, or else string: `01` stays text.
iceberg::Type infer_hive_type(std::span<const std::string> texts);

/// Nothing if the text is no value of this type. Unless that is string, empty text and `NULL` are null.
std::optional<iceberg::Value> parse_hive_value(const iceberg::Type& type, const std::string& text);

}  // namespace tarn::maintain
