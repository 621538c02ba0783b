#include "decode/debezium_message.h"

#include <format>
#include <utility>

namespace tarn::decode {

bool DebeziumMessages::read_whole(std::string_view message, const Position& arrival, Part part) {
  if (shaped_.read_envelope(message, arrival)) return true;
  if (!read_message(message, arrival, part)) return false;
  if (!schema_ || (schema_->is_envelope && !schema_->is_named_as_row)) shaped_.learn(message);
  return true;
}

bool DebeziumMessages::read_message(std::string_view message, const Position& arrival, Part part) {
  if (message == "null") return pass_over("tombstone");
  rows_.begin_row(false);
  Envelope envelope;
  std::string_view body = message;
  bool is_sound = read_envelope(message_parser_, message, envelope);
  // A record's value may be a row with a column named `payload`, as an outbox table has.
  const bool may_be_row = envelope.is_flattened || (part != Part::kAlone && envelope.has_own_fields);
  if (is_sound && envelope.has_payload && !may_be_row && envelope.op == 0) {
    body = envelope.payload;
    if (body.empty()) return pass_over("tombstone");
    if (!use_schema(envelope.schema)) return false;
    is_sound = read_envelope(payload_parser_, body, envelope);
  } else if (!schema_text_.empty()) {
    use_schema({});
  }
  const bool is_row = envelope.is_flattened || part == Part::kKeyOfTombstone || (schema_ && schema_->is_named_as_row);
  if (is_sound && envelope.op != 0 && !is_row) [[likely]] {
    return finish(envelope, body, arrival);
  }
  rows_.discard_row();
  return read_other_form(body, arrival, part, !is_sound);
}

bool DebeziumMessages::pass_over(std::string_view noun) {
  rows_.discard_row();
  rows_.tally(noun, "skipped");
  return true;
}

bool DebeziumMessages::read_envelope(json::parser& parser, std::string_view text, Envelope& envelope) {
  return cells_.visit_fields(
      parser, text, [&](std::string_view name, json::value& value) { return read_part(name, value, envelope); });
}

bool DebeziumMessages::read_part(std::string_view name, json::value& value, Envelope& envelope) {
  const char symbol = *value.raw_json_token().data();
  if (name == "payload" && (symbol == '{' || symbol == 'n')) envelope.has_payload = true;
  if (name != "payload" && name != "schema") envelope.has_own_fields = true;
  if (name == "op" && symbol == '"') return read_op(value, envelope.op);
  if (name.starts_with('_') && is_flattening_field(name)) envelope.is_flattened = true;
  if (symbol != '{') return true;

  json::object object;
  if (name == "source") return cells_.check(value.get_object().get(object)) && read_source(object, envelope.source);
  if (name == "after") {
    if (std::exchange(envelope.after_is_read, true)) return rows_.fail(nullptr, "the message has `after` twice");
    if (envelope.has_payload && schema_ && !schema_->is_envelope) return fail_schema();
    return (envelope.has_payload || use_schema({})) && cells_.check(value.get_object().get(object)) &&
           cells_.read_struct(object, rows_.root());
  }
  if (name == "before") return before_.skim(value, envelope.before);
  if (name == "schema") return cells_.check(value.raw_json().get(envelope.schema));
  if (name == "payload") return cells_.check(value.raw_json().get(envelope.payload));
  return true;
}

bool DebeziumMessages::read_op(json::value& value, char& op) {
  Scalar written;
  if (!cells_.read_scalar(value, written)) return false;
  op = written.text.size() == 1 && written.text[0] != 0 ? written.text[0] : '?';
  return true;
}

bool DebeziumMessages::read_source(json::object& object, DebeziumSource& source) {
  for (auto entry : object) {
    json::field& field = entry.value_unsafe();
    if (!cells_.check(entry.error()) || !read_source_field(field.escaped_key(), field.value(), source)) return false;
  }
  return true;
}

bool DebeziumMessages::read_source_field(std::string_view name, json::value& value, DebeziumSource& source) {
  const DebeziumSource::Field field = DebeziumSource::field_named(name);
  if (field == DebeziumSource::Field::kOther) return true;
  Scalar scalar;
  if (!cells_.read_scalar(value, scalar)) return false;
  return source.take(field, scalar) ||
         rows_.fail(nullptr,
                    std::format("`source.{}` is {}, which is not how a connector writes it", name, rows_.show(scalar)));
}

bool DebeziumMessages::use_schema(std::string_view text) {
  if (text == schema_text_) return true;
  shaped_.forget();
  schema_text_.clear();
  schema_.reset();
  schema_is_announced_ = false;
  rows_.forget_source_types();
  if (text.empty()) return true;
  schema_ = parse_message_schema(text);
  if (!schema_) return fail_schema();
  // Any other may be a heartbeat's, say, whose fields are no columns.
  if (schema_->is_envelope) announce_schema();
  schema_text_ = text;
  return true;
}

bool DebeziumMessages::fail_schema() {
  return rows_.fail(nullptr, "the `schema` part does not describe a Debezium change event");
}

void DebeziumMessages::announce_schema() {
  if (!schema_ || std::exchange(schema_is_announced_, true)) return;
  rows_.announce(schema_->row.type);
  apply_codings(schema_->row, rows_.root());
}

bool DebeziumMessages::check_op(char op) {
  return op == 'c' || op == 'u' || op == 'd' || op == 'r' || op == 't' ||
         rows_.fail(nullptr, "`op` is not c, u, d, r or t");
}

bool DebeziumMessages::finish(const Envelope& envelope, std::string_view body, const Position& arrival) {
  if (envelope.op == 'm') return pass_over("logical decoding message");
  if (!check_op(envelope.op)) return false;
  const auto operation = static_cast<Operation>(envelope.op);
  if (schema_ && !schema_->is_envelope && operation != Operation::kTruncate) return fail_schema();
  if (operation == Operation::kDelete) {
    if (envelope.before.empty()) {
      return rows_.fail(nullptr,
                        "the delete has no `before` row, and so no key; in Postgres, give the table a primary key or "
                        "set REPLICA IDENTITY FULL");
    }
    rows_.discard_row();
    rows_.begin_row(true);
    if (!cells_.read_row(envelope.before)) return false;
    gave_delete_ = true;
  } else if (operation != Operation::kTruncate) {
    if (!envelope.after_is_read) return rows_.fail(nullptr, "the change has no `after` row");
    if (!before_.fill_unchanged(envelope.before)) return false;
  }

  const std::optional<int64_t> event_time = envelope.source.commit_micros();
  const Position position = envelope.source.position(envelope.source.is_snapshot_row(operation), arrival);
  if (operation != Operation::kUpdate) {
    rows_.accept_row(operation, position, event_time);
    return true;
  }
  return before_.accept_update({envelope.before}, position, event_time, [&] {
    Envelope again{.has_payload = envelope.has_payload};
    return read_envelope(payload_parser_, body, again) && before_.fill_unchanged(envelope.before);
  });
}

}  // namespace tarn::decode
