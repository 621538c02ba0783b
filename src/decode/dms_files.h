#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "decode/row_builder.h"

// The CSV and Parquet files that AWS DMS writes.
namespace tarn::decode {

/// The column that holds I, U or D.
constexpr std::string_view kDmsOperationColumn = "Op";

/// What a file's name says of it.
struct DmsFileName {
  explicit DmsFileName(std::string_view path);

  bool is_load = false;                               // LOAD00000001.csv
  std::optional<std::array<uint64_t, 2>> written_at;  // the day and the time of 20190118-184518184.csv
  /// Whether it is just as DMS spells it, and so tells the format. Other tools also put a time in a name.
  bool is_exact = false;
};

/// The columns of the CSV file being read, if its first row is data. Throws kInvalidData if they cannot be told.
std::optional<std::vector<std::string>> dms_names_without_header(
    const RowBuilder& rows, std::span<const std::optional<std::string_view>> first_row);

}  // namespace tarn::decode
