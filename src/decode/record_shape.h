#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "decode/debezium_source.h"
#include "decode/json_shape.h"
#include "decode/row_builder.h"

namespace tarn::decode {

/// The shape of a record with a flat row, and what its values are for. Each is named by its place among them.
struct RecordShape {
  /// Of a record that has been accepted, which is a plain row or else a Debezium envelope. Nothing if a record of the
  /// same shape might mean more than these members can say.
  static std::optional<RecordShape> of(std::string_view text, bool is_envelope, RowBuilder& rows,
                                       simdjson::ondemand::parser& parser);

  JsonShape json;
  std::vector<std::pair<size_t, Column*>> cells;

  // Of an envelope.
  bool is_delete = false;  // the cells are those of `before`
  size_t operation = 0;
  std::vector<std::pair<size_t, DebeziumSource::Field>> source;
  std::vector<std::pair<size_t, size_t>> keys;  // in `before`, and in `after`
};

}  // namespace tarn::decode
