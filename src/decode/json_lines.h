#pragma once

#include <cstdint>
#include <string_view>

#include "decode/json_records.h"

namespace tarn::decode {

/// Decodes one JSON object a line: plain rows, or Debezium messages. Blank lines are no rows.
class JsonLines {
 public:
  explicit JsonLines(RowBuilder& rows) : rows_(rows), records_(rows) {}

  /// Takes the next whole lines, which start at `offset` of their file. Stops early, giving false, once
  /// RowBuilder::has_seen_enough().
  bool decode(std::string_view lines, int64_t offset);

 private:
  /// Rejects it, unless it is several well-formed objects, as where files without a last line end were joined. Damage
  /// can balance the braces early, and must not cut one row in two.
  void read_faulty_line(std::string_view line, int64_t offset);

  RowBuilder& rows_;
  JsonRecords records_;
  int64_t line_ = 0;
};

}  // namespace tarn::decode
