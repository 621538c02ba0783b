#include "decode/record_shape.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "decode/json_cells.h"
#include "decode/json_layout.h"

namespace tarn::decode {
namespace {

/// Walks a well-formed record. Each call says whether the record may still have a shape.
class ShapeLearner {
 public:
  explicit ShapeLearner(RowBuilder& rows) : rows_(rows) {}

  bool walk_plain(json::value record) { return walk_row(record, after_.emplace()); }

  bool walk_message(json::value message) {
    bool has_payload = false;
    const bool is_sound = for_each_field(message, [&](std::string_view name, json::value value) {
      if (name != "schema" && name != "payload") return !has_payload && walk_part(name, value);
      if (name == "schema") return names_.empty() && value.raw_json().error() == simdjson::SUCCESS;
      return names_.empty() && !std::exchange(has_payload, true) &&
             for_each_field(value, [&](std::string_view part, json::value inner) { return walk_part(part, inner); });
    });
    return is_sound && operation_;
  }

  std::optional<RecordShape> finish(std::string_view text) {
    if (!after_ && !before_) return std::nullopt;
    RecordShape shape{JsonShape(text, values_), after_ ? *after_ : *before_, !after_, operation_.value_or(0), source_};
    for (const auto& [place, column] : after_&& before_ ? *before_ : Cells()) {
      if (!column->is_key) continue;
      const auto same = std::ranges::find(*after_, column, &Cells::value_type::second);
      if (same == after_->end()) return std::nullopt;
      shape.keys.emplace_back(place, same->first);
    }
    return shape;
  }

 private:
  using Cells = std::vector<std::pair<size_t, Column*>>;

  static char symbol_of(json::value& value) { return *value.raw_json_token().data(); }
  static bool is_container(json::value& value) { return symbol_of(value) == '{' || symbol_of(value) == '['; }

  static bool for_each_field(json::value& value, const std::function<bool(std::string_view, json::value)>& visit) {
    json::object object;
    if (value.get_object().get(object) != simdjson::SUCCESS) return false;
    for (auto entry : object) {
      json::field& field = entry.value_unsafe();
      if (entry.error() != simdjson::SUCCESS || !visit(field.escaped_key(), field.value())) return false;
    }
    return true;
  }

  /// Gives its place.
  size_t take_scalar(json::value& value) {
    values_.push_back(trim(value.raw_json_token()));
    if (symbol_of(value) == '"') std::ignore = value.get_raw_json_string();  // or the parser takes it for a key
    return values_.size() - 1;
  }

  /// An array stays as it is written.
  bool walk_unused(json::value& value) {
    if (symbol_of(value) == '[') return value.raw_json().error() == simdjson::SUCCESS;
    if (symbol_of(value) == '{') {
      return value.current_depth() <= kMaxJsonDepth &&
             for_each_field(value, [&](std::string_view, json::value inner) { return walk_unused(inner); });
    }
    take_scalar(value);
    return true;
  }

  bool walk_row(json::value& row, Cells& cells) {
    return for_each_field(row, [&](std::string_view name, json::value value) {
      Column* column = name.contains('\\') ? nullptr : rows_.root().find_child(name);
      if (column == nullptr || !rows_.admits(rows_.root(), name, column) || is_container(value) ||
          std::ranges::contains(cells, column, &Cells::value_type::second)) {
        return false;
      }
      cells.emplace_back(take_scalar(value), column);
      return true;
    });
  }

  bool walk_source(json::value& source) {
    return for_each_field(source, [&](std::string_view name, json::value value) {
      const DebeziumSource::Field field = DebeziumSource::field_named(name);
      if (field == DebeziumSource::Field::kOther) return walk_unused(value);
      if (is_container(value)) return false;
      source_.emplace_back(take_scalar(value), field);
      return true;
    });
  }

  bool walk_part(std::string_view name, json::value& value) {
    if (!names_.insert(name).second || name.starts_with('_') || name == "schema" || name == "payload") return false;
    if (name == "op") {
      if (symbol_of(value) != '"') return false;
      operation_ = take_scalar(value);
      return true;
    }
    if (name != "before" && name != "after" && name != "source") return walk_unused(value);
    if (symbol_of(value) != '{') return symbol_of(value) == 'n';
    return name == "source" ? walk_source(value) : walk_row(value, (name == "after" ? after_ : before_).emplace());
  }

  RowBuilder& rows_;
  std::vector<std::string_view> values_;
  std::set<std::string_view> names_;  // of the envelope's parts
  std::optional<Cells> before_;
  std::optional<Cells> after_;
  std::optional<size_t> operation_;
  std::vector<std::pair<size_t, DebeziumSource::Field>> source_;
};

}  // namespace

std::optional<RecordShape> RecordShape::of(std::string_view text, bool is_envelope, RowBuilder& rows,
                                           json::parser& parser) {
  json::document document;
  json::value record;
  if (!is_well_formed_json(text) ||
      parser.iterate(text, text.size() + simdjson::SIMDJSON_PADDING).get(document) != simdjson::SUCCESS ||
      document.get_value().get(record) != simdjson::SUCCESS) {
    return std::nullopt;
  }
  ShapeLearner learner(rows);
  const bool has_shape = is_envelope ? learner.walk_message(record) : learner.walk_plain(record);
  return has_shape ? learner.finish(text) : std::nullopt;
}

}  // namespace tarn::decode
