#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "decode/row_builder.h"
#include "io/byte_source.h"

namespace tarn::decode {

/// Decodes the rows of a CSV file's text from `begin_byte` on, which is 0 or where an earlier read ended. Stops early
/// once RowBuilder::has_seen_enough(). Throws kInvalidData, with the remedy, if the file cannot be read as a whole.
void decode_csv(RowBuilder& rows, io::ByteSource& text, int64_t begin_byte);

class CsvCells;

/// Reads the rejected rows of one read again. Rows in a run of one context share what is made of it.
class CsvReplay {
 public:
  explicit CsvReplay(RowBuilder& rows);
  ~CsvReplay();

  /// Takes the context and offset that the row was rejected with. False if it is still at fault: reject the row.
  bool read(std::string_view payload, std::string_view context, int64_t offset);

 private:
  RowBuilder& rows_;
  std::string context_;
  std::unique_ptr<CsvCells> cells_;  // null if context_ cannot be read
};

}  // namespace tarn::decode
