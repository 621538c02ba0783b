#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "decode/json_cells.h"

namespace tarn::decode {

/// What an update's record says of the row as it was. The calls follow the reading of the new row.
class BeforeImage {
 public:
  /// A JSON object, whose fields have `prefix` before the names of their columns.
  struct Text {
    std::string_view json;
    std::string_view prefix;
  };

  BeforeImage(RowBuilder& rows, JsonCells& cells);

  /// Passes over an image within its message, before or after the new row is read, and gives its text. It keeps the
  /// key, so that an image with the new row's key is not parsed again.
  bool skim(json::value& image, std::string_view& json);

  /// Gives the row's unchanged cells the values that the image has for them.
  bool fill_unchanged(std::string_view json);

  /// Accepts the row as an update. If the image has another key, a delete of that comes first, at the same position,
  /// and `read_again` must read the row once more. On false, neither is accepted.
  template <typename ReadAgain>
  bool accept_update(Text image, const Position& position, std::optional<int64_t> event_time, ReadAgain read_again) {
    bool has_other_key = false;
    if (!image.json.empty() && !compare_key(image, has_other_key)) return false;
    if (has_other_key) {
      if (!read_key(image)) return false;
      rows_.accept_row(Operation::kDelete, position, event_time);
      rows_.begin_row(false);
      if (!read_again()) return false;
    }
    rows_.accept_row(Operation::kUpdate, position, event_time);
    return true;
  }

 private:
  Column* key_named(std::string_view name, std::string_view prefix) const;
  bool skimmed_same_key() const;
  bool compare_key(Text image, bool& has_other_key);
  bool read_key(Text image);

  RowBuilder& rows_;
  JsonCells& cells_;
  std::vector<Column*> key_;  // empty if rows are not merged by one
  std::vector<std::pair<const Column*, std::string_view>> skimmed_key_;
  json::parser parser_;
};

}  // namespace tarn::decode
