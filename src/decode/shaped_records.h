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

  /// Accepts the record's change, or does nothing and gives false.
  bool read(std::string_view text, const Position& arrival);
  /// May take the shape of a record that the full reader has just accepted.
  void learn(std::string_view text);
  void forget() { shapes_.clear(); }

 private:
  bool read_plain(const RecordShape& shape, Position position);
  bool read_envelope(const RecordShape& shape, const Position& arrival);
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
