#include "decode/json_records.h"

#include <functional>
#include <optional>

#include "base/text.h"
#include "decode/debezium_message.h"
#include "decode/dms_messages.h"
#include "decode/json_cells.h"
#include "decode/row_meaning.h"
#include "decode/shaped_records.h"

namespace tarn::decode {

static_assert(kJsonPadding >= simdjson::SIMDJSON_PADDING);

struct JsonRecords::State {
  RowBuilder& rows;
  JsonCells cells{rows};
  json::parser parser;
  std::optional<DebeziumMessages> debezium;
  std::optional<DmsMessages> dms;
  std::optional<ShapedRecords> shaped;  // for plain rows that are all inserts

  bool find_operation(std::string_view text, const std::string& column, Operation& operation) {
    Scalar written;
    const auto find = [&](std::string_view name, json::value& value) {
      const bool is_container = value.raw_json_token().starts_with('{') || value.raw_json_token().starts_with('[');
      return is_container || !equal_ignoring_case(name, column) || cells.read_scalar(value, written);
    };
    return cells.visit_fields(parser, text, find) && read_declared_operation(rows, written, operation);
  }

  bool read_plain(std::string_view text, Position& position) {
    Operation operation = Operation::kCreate;
    std::function<bool(std::string_view)> is_left_out;
    if (const auto& declared = rows.config().source.operation) {
      if (!find_operation(text, declared->column, operation)) return false;
      is_left_out = [&declared](std::string_view name) { return equal_ignoring_case(name, declared->column); };
    }
    if (!shaped || !shaped->read_row(text)) {
      rows.begin_row(operation == Operation::kDelete);
      if (!cells.read_row(text, is_left_out)) return false;
      if (shaped) shaped->learn(text);
    }
    std::optional<int64_t> event_time;
    if (!rows.order_by_sequence(position, event_time)) return false;
    rows.accept_row(operation, position, event_time);
    return true;
  }
};

JsonRecords::JsonRecords(RowBuilder& rows) : state_(std::make_unique<State>(rows)) {
  const auto format = rows.config().source.format;
  if (rows.config().source.has_connect_messages()) state_->debezium.emplace(rows);
  if (format == project::SourceFormat::kDms) state_->dms.emplace(rows);
  if (!state_->debezium && !state_->dms && !rows.config().source.operation) state_->shaped.emplace(rows);
  rows.begin_input(state_->debezium ? Dialect::kDebezium : Dialect::kJson);
}

JsonRecords::~JsonRecords() = default;

bool JsonRecords::read(std::string_view text, int64_t offset) {
  Position arrival = state_->rows.begin_record(offset);
  state_->rows.count_bytes(text.size());
  if (state_->debezium) return state_->debezium->read(text, arrival);
  if (state_->dms) return state_->dms->read(text, arrival);
  return state_->read_plain(text, arrival);
}

bool JsonRecords::read_record_value(std::string_view text, int64_t offset) {
  if (!state_->debezium) return read(text, offset);
  state_->rows.count_bytes(text.size());
  return state_->debezium->read_record_value(text, state_->rows.begin_record(offset));
}

bool JsonRecords::read_tombstone(std::string_view key, const Position& position) {
  if (state_->debezium) return state_->debezium->read_tombstone(key, position);
  state_->rows.begin_row(/*is_delete=*/true);
  if (!state_->cells.read_row(key)) return false;
  state_->rows.accept_row(Operation::kDelete, position, std::nullopt);
  return true;
}

}  // namespace tarn::decode
