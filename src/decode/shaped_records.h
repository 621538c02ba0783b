#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "decode/record_shape.h"
#include "decode/unchanged_marker.h"

namespace tarn::decode {

/// Reads a record that has the shape of an earlier one by comparing bytes, several times faster than it is parsed. It
/// only ever accepts what the full reader would, to the same effect, and leaves all else to that.
class ShapedRecords {
 public:
  /// For plain rows or Debezium's envelopes, as the table's format is. `rows` must outlive it.
  explicit ShapedRecords(RowBuilder& rows);

  // Each of these does nothing if it gives false.
  /// Puts and closes a plain row, for the caller to accept.
  bool read_row(std::string_view text);
  /// Accepts an envelope's change.
  bool read_envelope(std::string_view text, const Position& arrival);

  /// May take the shape of a record that the full reader has just read without fault.
  void learn(std::string_view text);
  void forget() { shapes_.clear(); }

 private:
  /// Null if it has none of the shapes.
  const RecordShape* match(std::string_view text);
  bool put_cells(const RecordShape& shape);

  RowBuilder& rows_;
  std::optional<UnchangedMarker> marker_;  // for envelopes
  std::vector<RecordShape> shapes_;        // those that matched lately come first
  ShapeMatcher matcher_;
  simdjson::ondemand::parser parser_;
  int64_t learning_credit_;
  int misses_ = 0;  // in a row
};

}  // namespace tarn::decode
