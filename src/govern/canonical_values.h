#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/type.h"
#include "table/cells.h"

namespace tarn::govern {

/// The cells of a primitive column as the text that their tokens are made from. Equal numbers have one text whatever
/// their types. Stored tokens depend on it, so it can never change.
class CanonicalValues {
 public:
  /// `column` is in the form of `type`, which must outlive this.
  CanonicalValues(const table::Column& column, const iceberg::Type& type) : cells_(column), type_(type) {}

  bool is_null(int64_t row) const { return cells_.is_null(row); }

  /// Of a cell that is not null. Good until the next call.
  std::string_view text(int64_t row) {
    if (type_.kind == iceberg::TypeKind::kString) return cells_.bytes(row);
    text_.clear();
    spell(row);
    return text_;
  }

  /// Of those of them that are not null. Good until the next call of either.
  std::span<const std::string_view> texts_of_first(int64_t rows);

 private:
  void spell(int64_t row);

  table::Cells cells_;
  const iceberg::Type& type_;
  std::string text_;
  std::vector<std::string_view> texts_;
};

/// The same text for a value that someone has written out. Nothing if it is no value of this primitive type.
std::optional<std::string> canonical_text(std::string_view written, const iceberg::Type& type);

}  // namespace tarn::govern
