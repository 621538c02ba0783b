#pragma once

#include <optional>
#include <string>

#include "decode/before_image.h"
#include "decode/connect_schema.h"
#include "decode/debezium_source.h"
#include "decode/json_cells.h"
#include "decode/shaped_records.h"

namespace tarn::decode {

/// Reads Debezium's JSON messages, as envelopes or flattened, with or without their schema part.
class DebeziumMessages {
 public:
  explicit DebeziumMessages(RowBuilder& rows) : rows_(rows), cells_(rows), before_(rows, cells_), shaped_(rows) {}

  /// Accepts the message's changes, or counts it if it has none. False if it is at fault.
  /// `arrival` orders a change that has no other position.
  bool read(std::string_view message, const Position& arrival) { return read_whole(message, arrival, Part::kAlone); }
  /// Likewise for a Kafka record's value, and for the key of one without.
  bool read_record_value(std::string_view value, const Position& arrival) {
    return read_whole(value, arrival, Part::kValue);
  }
  bool read_tombstone(std::string_view key, const Position& position) {
    return read_message(key, position, Part::kKeyOfTombstone);
  }

 private:
  /// What a message is of a Kafka record that was saved with its key.
  enum class Part { kAlone, kValue, kKeyOfTombstone };

  struct Envelope {
    // The text of the parts that can only be read once the others are known; empty if absent or null.
    std::string_view schema;
    std::string_view payload;
    std::string_view before;
    bool has_payload = false;
    bool has_own_fields = false;  // beside `schema` and `payload`
    bool after_is_read = false;
    bool is_flattened = false;
    char op = 0;  // 0 if it has none, and `?` if it is not one letter
    DebeziumSource source;
  };
  struct Fields;

  // debezium_message.cc
  bool read_whole(std::string_view message, const Position& arrival, Part part);
  bool read_message(std::string_view message, const Position& arrival, Part part);
  bool read_envelope(json::parser& parser, std::string_view text, Envelope& envelope);
  bool read_part(std::string_view name, json::value& value, Envelope& envelope);
  bool read_op(json::value& value, char& op);
  bool read_source(json::object& object, DebeziumSource& source);
  bool read_source_field(std::string_view name, json::value& value, DebeziumSource& source);
  bool use_schema(std::string_view text);
  bool fail_schema();
  void announce_schema();
  bool finish(const Envelope& envelope, std::string_view body, const Position& arrival);
  bool check_op(char op);
  bool pass_over(std::string_view noun);

  // debezium_other_forms.cc
  bool read_other_form(std::string_view body, const Position& arrival, Part part, bool is_known_faulty);
  bool scan_field(std::string_view name, json::value& value, Fields& fields);
  bool read_flattened(std::string_view body, const Fields& fields, const Position& arrival, Part part);
  bool read_kafka_record(std::string_view record, const Position& arrival);

  RowBuilder& rows_;
  JsonCells cells_;
  BeforeImage before_;
  ShapedRecords shaped_;  // of envelopes under the schema in force
  json::parser message_parser_;
  json::parser payload_parser_;
  std::string schema_text_;  // of the schema in force, which nearly every message repeats
  std::optional<MessageSchema> schema_;
  bool schema_is_announced_ = false;
  bool gave_delete_ = false;
  std::string deleted_key_;  // of the last Kafka record, if that was a delete
};

}  // namespace tarn::decode
