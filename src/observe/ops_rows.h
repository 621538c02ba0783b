#pragma once

#include <nlohmann/json.hpp>
#include <span>
#include <string_view>

#include "observe/run_context.h"

namespace tarn::observe {

/// Rows to add to one table of `ops`.
struct OpsRows {
  std::string_view table;
  std::string_view row_type;  // "struct<...>"
  /// An array of objects. A timestamp is its microseconds, and a map an array of pairs.
  nlohmann::ordered_json rows = nlohmann::ordered_json::array();
};

catalog::TableName ops_table(std::string_view name);

/// Adds them all in one commit, making the tables and columns that they need.
void append_ops_rows(const RunContext& run, std::span<const OpsRows> tables);

}  // namespace tarn::observe
