#include "govern/cell_tokens.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/field_lookup.h"
#include "project/pii_rules.h"

namespace tarn::govern {

Token cell_token(const TokenKey& key, std::string_view canonical, iceberg::TypeKind kind, bool is_secret) {
  using enum iceberg::TypeKind;
  if (is_secret) return key.token_of(canonical);
  if (const auto stored = parse_token(canonical)) return *stored;
  if (kind == kTimestamp || kind == kTimestampTz) {  // which a date may become
    for (const std::string_view end : {"Z", "T00:00:00"}) {
      if (canonical.ends_with(end)) canonical.remove_suffix(end.size());
    }
  }
  return key.token_of(canonical);
}

CellTokens::CellTokens(const TokenKey& key, const table::Column& column, const iceberg::Type& type,
                       const std::string& path, std::span<const project::PiiRule> rules)
    : key_(&key),
      column_(column),
      kind_(type.kind),
      is_secret_(project::pii_of(rules, path) == project::Pii::kTokenize) {
  if (!type.is_nested()) {
    values_.emplace(column, type);
  } else if (kind_ == iceberg::TypeKind::kStruct) {
    const auto& fields = static_cast<const arrow::StructArray&>(*column);
    for (int index = 0; index < fields.num_fields(); ++index) {
      const std::string& name = fields.type()->field(index)->name();
      const std::string inner = project::pii_path(path, kind_, name);
      const iceberg::Field* field = iceberg::find_named(type.fields, name);
      if (field == nullptr || project::pii_of(rules, inner) == project::Pii::kDrop) continue;
      parts_.emplace_back(key, fields.field(index), field->type, inner, rules).name_ = lower_case(name);
    }
  } else if (kind_ == iceberg::TypeKind::kList) {
    parts_.emplace_back(key, static_cast<const arrow::ListArray&>(*column).values(), type.fields[0].type, path, rules);
  } else {
    const auto& map = static_cast<const arrow::MapArray&>(*column);
    parts_.emplace_back(key, map.keys(), type.fields[0].type, path, rules);
    parts_.emplace_back(key, map.items(), type.fields[1].type, path, rules);
  }
}

std::optional<Token> CellTokens::at(int64_t row) {
  if (column_->IsNull(row)) return std::nullopt;
  if (values_) return cell_token(*key_, values_->text(row), kind_, is_secret_);
  std::vector<std::string> pieces;
  if (kind_ == iceberg::TypeKind::kStruct) {
    // A null field counts as none, and their order not at all, since both change as a struct gains fields.
    for (CellTokens& field : parts_) {
      if (const auto token = field.at(row)) pieces.push_back(field.name_ + '=' + std::string(bytes_of(*token)));
    }
    std::ranges::sort(pieces);
  } else {
    const auto& list = static_cast<const arrow::ListArray&>(*column_);
    for (int64_t item = list.value_offset(row); item < list.value_offset(row + 1); ++item) {
      for (CellTokens& part : parts_) {
        const auto token = part.at(item);
        pieces.emplace_back(token ? bytes_of(*token) : "null");
      }
    }
  }
  return key_->token_of(join(pieces, ","));
}

}  // namespace tarn::govern
