#pragma once

#include <arrow/array.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "govern/canonical_values.h"
#include "govern/token_key.h"
#include "project/table_config.h"

// What erasures know a cell by: a token that is the same in the clear and tokenized, and under a wider type.
// Recorded hashes depend on it, so it can never change.
namespace tarn::govern {

/// Of a value's canonical text. `is_secret` says that it is the cleartext of a tokenized field.
Token cell_token(const TokenKey& key, std::string_view canonical, iceberg::TypeKind kind, bool is_secret);

/// The cells of one column, of any type.
class CellTokens {
 public:
  /// `rules` are the table's if the column is in the clear, and none if it is as stored. The key, and `type`, must
  /// outlive this.
  CellTokens(const TokenKey& key, const table::Column& column, const iceberg::Type& type, const std::string& path,
             std::span<const project::PiiRule> rules);

  /// Nothing for a null.
  std::optional<Token> at(int64_t row);

 private:
  const TokenKey* key_;
  table::Column column_;
  iceberg::TypeKind kind_;
  std::string name_;
  bool is_secret_;
  std::optional<CanonicalValues> values_;  // of a primitive column
  std::vector<CellTokens> parts_;          // of any other
};

/// Visits the tokens that are stored in a column, at any depth. It must be no slice.
template <typename Visit>
void for_each_stored_token(const arrow::Array& column, const Visit& visit) {
  if (column.type_id() == arrow::Type::STRING) {
    const auto& texts = static_cast<const arrow::StringArray&>(column);
    for (int64_t row = 0; row < texts.length(); ++row) {
      if (const auto token = texts.IsValid(row) ? parse_token(texts.GetView(row)) : std::nullopt) visit(*token);
    }
  }
  for (const auto& child : column.data()->child_data) for_each_stored_token(*arrow::MakeArray(child), visit);
}

}  // namespace tarn::govern
