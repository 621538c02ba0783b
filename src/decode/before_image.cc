#include "decode/before_image.h"

#include <algorithm>

namespace tarn::decode {

BeforeImage::BeforeImage(RowBuilder& rows, JsonCells& cells) : rows_(rows), cells_(cells) {
  if (!rows.config().merges_by_key()) return;
  for (const std::string& name : rows.config().key) key_.push_back(rows.root().find_child(name));
}

bool BeforeImage::skim(json::value& image, std::string_view& json) {
  skimmed_key_.clear();
  json::object object;
  if (!cells_.check(image.get_object().get(object))) return false;
  for (auto entry : object) {
    json::field& field = entry.value_unsafe();
    if (!cells_.check(entry.error())) return false;
    if (const Column* column = key_named(field.escaped_key(), {})) {
      skimmed_key_.emplace_back(column, cells_.key_json(field.value()));
    }
    if (skimmed_key_.size() == key_.size()) break;
  }
  return cells_.check(object.reset().error()) && cells_.check(object.raw_json().get(json));
}

bool BeforeImage::skimmed_same_key() const {
  return skimmed_key_.size() == key_.size() &&
         std::ranges::all_of(skimmed_key_, [](const auto& part) { return part.second == part.first->key_json; });
}

bool BeforeImage::fill_unchanged(std::string_view json) {
  if (json.empty() || rows_.unchanged_cells().empty()) return true;
  return cells_.visit_fields(parser_, json, [&](std::string_view name, json::value& value) {
    const auto cells = rows_.unchanged_cells();
    const auto cell = std::ranges::find(cells, name, &Column::spelling);
    // Without REPLICA IDENTITY FULL, null is what the image has for every column but the key's.
    if (cell == cells.end() || value.raw_json_token().starts_with('n') || cells_.is_unchanged(value)) return true;
    Column& column = **cell;
    rows_.reopen_unchanged(column);
    return cells_.read_value(value, column);
  });
}

Column* BeforeImage::key_named(std::string_view name, std::string_view prefix) const {
  if (!name.starts_with(prefix)) return nullptr;
  const auto found = std::ranges::find(key_, name.substr(prefix.size()), &Column::spelling);
  return found == key_.end() ? nullptr : *found;
}

bool BeforeImage::compare_key(Text image, bool& has_other_key) {
  if (skimmed_same_key()) return true;
  json::document document;
  json::object object;
  if (!cells_.open(parser_, image.json, document, object)) return false;
  size_t found = 0;
  bool differs = false;
  for (auto entry : object) {
    json::field& field = entry.value_unsafe();
    if (!cells_.check(entry.error())) return false;
    const Column* column = key_named(field.escaped_key(), image.prefix);
    if (column == nullptr) continue;
    const std::string_view written = cells_.key_json(field.value());
    if (written == "null" || cells_.is_unchanged(field.value())) break;
    differs = differs || written != column->key_json;
    if (++found == key_.size()) break;
  }
  has_other_key = differs && found == key_.size();
  return true;
}

bool BeforeImage::read_key(Text image) {
  rows_.discard_row();
  rows_.begin_row(true);
  const auto read_part = [&](std::string_view name, json::value& value) {
    Column* column = key_named(name, image.prefix);
    if (column == nullptr) return true;
    if (column->buffer.length() > rows_.root().buffer.length()) return rows_.fail(column, "appears twice");
    return cells_.read_value(value, *column);
  };
  return cells_.visit_fields(parser_, image.json, read_part) && rows_.close_struct(rows_.root());
}

}  // namespace tarn::decode
