// The part of DebeziumMessages that reads what is no envelope: flattened rows, Kafka records with their keys, and the
// messages that hold no change.

#include <algorithm>
#include <format>
#include <utility>
#include <vector>

#include "base/text.h"
#include "decode/debezium_message.h"
#include "decode/json_records.h"

namespace tarn::decode {
namespace {

using Names = std::vector<std::string_view>;

bool has_only(const Names& names, std::initializer_list<std::string_view> allowed) {
  return std::ranges::all_of(names, [&](std::string_view name) { return std::ranges::contains(allowed, name); });
}

/// What a message of these fields is, if it is one that holds no change.
std::string_view kind_of_notice(const Names& names) {
  const auto has = [&](std::string_view name) { return std::ranges::contains(names, name); };
  if (has("ts_ms") && has_only(names, {"ts_ms", "ts_us", "ts_ns"})) return "heartbeat";
  if (has("status") && has("id") && (has("event_count") || has("data_collections")) &&
      has_only(names, {"status", "id", "event_count", "data_collections", "ts_ms", "ts_us", "ts_ns"})) {
    return "transaction marker";
  }
  if ((has("ddl") || has("tableChanges")) && (has("databaseName") || has("source"))) return "schema-change message";
  return {};
}

bool is_kafka_record(const Names& names) {
  return std::ranges::contains(names, "key") && std::ranges::contains(names, "value") &&
         has_only(names, {"key", "value", "topic", "partition", "offset", "timestamp", "headers"});
}

/// A record's key or value, which is JSON or a string of it, with the padding that the parser needs after it.
bool copy_record_part(JsonCells& cells, json::value& value, std::string& padded) {
  std::string_view text;
  const bool is_string = value.raw_json_token().starts_with('"');
  if (!cells.check(is_string ? value.get_string().get(text) : value.raw_json().get(text))) return false;
  text = trim(text);
  padded.assign(text.empty() ? "null" : text).append(kJsonPadding, ' ');
  return true;
}

std::string_view without_padding(std::string_view padded) { return padded.substr(0, padded.size() - kJsonPadding); }

}  // namespace

struct DebeziumMessages::Fields {
  bool is_flattened = false;
  bool is_deleted = false;
  char op = 0;
  DebeziumSource source;
  DebeziumSource envelope;  // for its time alone
};

bool DebeziumMessages::read_other_form(std::string_view body, const Position& arrival, Part part,
                                       bool is_known_faulty) {
  Fields fields;
  const auto scan = [&](std::string_view name, json::value& value) { return scan_field(name, value, fields); };
  if (!cells_.visit_fields(payload_parser_, body, scan)) return false;
  if (fields.is_flattened || part == Part::kKeyOfTombstone || (schema_ && schema_->is_named_as_row)) {
    return read_flattened(body, fields, arrival, part);
  }
  if (is_known_faulty) return false;

  Names names;
  cells_.visit_fields(payload_parser_, body, [&](std::string_view name, json::value&) {
    names.push_back(name);
    return true;
  });
  if (const std::string_view notice = kind_of_notice(names); !notice.empty()) return pass_over(notice);
  if (part == Part::kValue) return read_flattened(body, fields, arrival, part);
  if (is_kafka_record(names)) return read_kafka_record(body, arrival);
  return rows_.fail(nullptr, "not a Debezium change event: it has no `op`, and no `__op` or `__deleted`");
}

bool DebeziumMessages::scan_field(std::string_view name, json::value& value, Fields& fields) {
  if (!is_flattening_field(name)) return true;
  fields.is_flattened = true;
  name.remove_prefix(2);
  if (name == "op") return value.raw_json_token().starts_with('n') || read_op(value, fields.op);
  if (name == "deleted") {
    Scalar written;
    if (!cells_.read_scalar(value, written)) return false;
    const auto is_deleted = written.kind == ScalarKind::kNull ? false : to_boolean(written, Reading::kLenient);
    fields.is_deleted = is_deleted.value_or(false);
    return is_deleted || rows_.fail(nullptr, std::format("`__deleted` is {}, not true or false", rows_.show(written)));
  }
  if (name == "ts_ms") return read_source_field(name, value, fields.envelope);
  constexpr std::string_view kOfSource = "source_";
  return read_source_field(name.substr(name.starts_with(kOfSource) ? kOfSource.size() : 0), value, fields.source);
}

bool DebeziumMessages::read_flattened(std::string_view body, const Fields& fields, const Position& arrival, Part part) {
  char op = fields.op != 0 ? fields.op : 'c';
  if (fields.is_deleted || part == Part::kKeyOfTombstone) op = 'd';
  if (!check_op(op)) return false;
  const auto operation = static_cast<Operation>(op);
  announce_schema();
  rows_.begin_row(operation == Operation::kDelete);
  if (operation != Operation::kTruncate && !cells_.read_row(body, is_flattening_field)) return false;

  std::optional<int64_t> event_time = fields.source.commit_micros();
  if (!event_time) event_time = fields.envelope.commit_micros();
  const bool is_snapshot_row = op == 'r' || (op == 'c' && fields.source.is_snapshot());
  // A tombstone has no place in the log, so the rows that it may delete are ordered as it is, by their record.
  Position position = part == Part::kAlone ? fields.source.position(is_snapshot_row, arrival) : arrival;
  if (!rows_.order_by_sequence(position, event_time)) return false;
  gave_delete_ = operation == Operation::kDelete;
  rows_.accept_row(operation, position, event_time);
  return true;
}

bool DebeziumMessages::read_kafka_record(std::string_view record, const Position& arrival) {
  std::string padded_key;
  std::string padded_value;
  Position position = arrival;
  const auto read_field = [&](std::string_view name, json::value& value) {
    if (name == "key" || name == "value")
      return copy_record_part(cells_, value, name == "key" ? padded_key : padded_value);
    if (name != "offset") return true;
    Scalar written;
    if (!cells_.read_scalar(value, written)) return false;
    const int64_t offset = to_integer(written, Reading::kLenient).value_or(-1);
    position = Position::in_series({static_cast<uint64_t>(offset)});
    return offset >= 0 || rows_.fail(nullptr, std::format("`offset` is {}, not a count", rows_.show(written)));
  };
  if (!cells_.visit_fields(payload_parser_, record, read_field)) return false;

  const std::string_view key = without_padding(padded_key);
  const std::string_view value = without_padding(padded_value);
  const bool follows_its_delete = std::exchange(deleted_key_, {}) == key;
  if (value == "null") {
    if (follows_its_delete) return pass_over("tombstone");
    if (!key.starts_with('{'))
      return rows_.fail(nullptr, "the tombstone's `key` is not an object of the key's columns");
    return read_message(key, position, Part::kKeyOfTombstone);
  }
  gave_delete_ = false;
  if (!read_message(value, position, Part::kValue)) return false;
  if (gave_delete_) deleted_key_ = key;
  return true;
}

}  // namespace tarn::decode
