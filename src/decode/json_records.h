#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "decode/row_builder.h"

namespace tarn::decode {

/// How many bytes must be readable after the text given to JsonRecords.
constexpr size_t kJsonPadding = 64;

/// Reads the JSON values of one input as its table's format has them: plain rows, or messages of a change stream.
class JsonRecords {
 public:
  explicit JsonRecords(RowBuilder& rows);
  ~JsonRecords();

  /// Accepts the changes in one value, which starts at `offset` of its file. False if it is at fault: reject the row.
  bool read(std::string_view text, int64_t offset);
  /// Likewise for the value of a stream's record, which in Debezium's format may be a bare row.
  bool read_record_value(std::string_view text, int64_t offset);
  /// Accepts a delete of the key in this JSON object.
  bool read_tombstone(std::string_view key, const Position& position);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tarn::decode
