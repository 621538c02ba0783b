#include "decode/classification.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "decode/inference.h"
#include "project/columns.h"
#include "project/name_words.h"
#include "project/pii_rules.h"

namespace tarn::decode {
namespace {

using iceberg::Type;
using iceberg::TypeKind;
using project::Pii;

void refuse_rule_inside(const project::TableConfig& config, const Type& type, const std::string& path) {
  for (const project::PiiRule& rule : config.pii) {
    if (rule.pii == Pii::kNone || project::rule_inside({&rule, 1}, path) == nullptr) continue;
    throw Error(ErrorKind::kProject,
                std::format("{}: `{}` has `pii`, but `{}` is a {}, in which no field can be found", config.file,
                            rule.path, path, iceberg::to_string(type)),
                std::format("give `{}` itself the `pii`", path));
  }
}

void settle_field(const project::TableConfig& config, Type& type, const Type* declared, const std::string& path) {
  const bool is_secret = project::pii_of(config.pii, path) != Pii::kNone;
  if (is_secret && (declared == nullptr || declared->kind == TypeKind::kUnknown)) type = {.kind = TypeKind::kString};
  const bool hides_fields =
      type.kind == TypeKind::kString || type.kind == TypeKind::kBinary || type.kind == TypeKind::kMap;
  if (!is_secret && hides_fields) refuse_rule_inside(config, type, path);
  for (iceberg::Field& field : type.fields) {
    const iceberg::Field* inner = find_field(declared, field.name);
    settle_field(config, field.type, inner != nullptr ? &inner->type : nullptr,
                 project::pii_path(path, type.kind, field.name));
  }
}

/// The rule of the secret that a field may be, misspelled or at another depth than the rule says; or null.
const project::PiiRule* secret_named_like(const project::TableConfig& config, std::string_view path) {
  const auto last_name = [](std::string_view of) { return project::letters_of(of.substr(of.rfind('.') + 1)); };
  const std::string last = last_name(path);
  const std::string whole = project::letters_of(path);
  const auto is_alike = [&](const std::string& secret) {
    return last_name(secret) == last || project::letters_of(secret) == whole;
  };
  const auto found = std::ranges::find_if(config.pii, [&](const project::PiiRule& rule) {
    if (rule.pii == Pii::kNone) return false;
    const project::ColumnConfig* column = project::find_column(config.columns, rule.path);
    return is_alike(rule.path) || (column != nullptr && std::ranges::any_of(column->renamed_from, is_alike));
  });
  return found == config.pii.end() ? nullptr : &*found;
}

}  // namespace

void settle_secret_types(const project::TableConfig& config, Type& shape) {
  if (!config.has_secrets()) return;
  for (iceberg::Field& column : shape.fields) {
    const project::ColumnConfig* declared = project::find_column(config.columns, column.name);
    settle_field(config, column.type, declared != nullptr ? &declared->type : nullptr, column.name);
  }
}

void refuse_lookalikes(const project::TableConfig& config, const Type& declared, const Type* stored,
                       const std::string& path) {
  if (!config.has_secrets()) return;
  for (const iceberg::Field& field : declared.fields) {
    const std::string inner = project::pii_path(path, declared.kind, field.name);
    const iceberg::Field* known = find_field(stored, field.name);
    const bool needs_rule = known == nullptr && project::rule_for(config.pii, inner) == nullptr;
    if (const project::PiiRule* secret = needs_rule ? secret_named_like(config, inner) : nullptr) {
      throw Error(
          ErrorKind::kProject,
          std::format("{}: the new column `{}` looks like `{}`, but has no `pii` and would be stored as cleartext",
                      config.file, inner, secret->path),
          std::format("give `{}` a `pii` of its own, which may be `none`; or, {}", inner,
                      path.empty() ? "if they are one column, name it in `renamed_from`"
                                   : "if these are change events, set `source.format` to debezium or dms"));
    }
    refuse_lookalikes(config, field.type, known != nullptr ? &known->type : nullptr, inner);
  }
}

Type stored_shape(const project::TableConfig& config, Type shape, const std::string& path) {
  if (!config.has_secrets()) return shape;
  const Pii pii = project::pii_of(config.pii, path);
  if (pii == Pii::kDrop) return {};
  if (pii == Pii::kTokenize && !shape.is_nested()) return {.kind = TypeKind::kString};
  for (iceberg::Field& field : shape.fields) {
    field.type = stored_shape(config, std::move(field.type), project::pii_path(path, shape.kind, field.name));
  }
  return shape;
}

bool is_classified(const project::TableConfig& config, const std::string& path) {
  if (!config.has_secrets() || project::rule_for(config.pii, path) != nullptr) return true;
  if (secret_named_like(config, path) != nullptr) return false;
  return !config.require_classification || project::rule_inside(config.pii, path) != nullptr;
}

std::optional<std::string> remove_unclassified(const project::TableConfig& config, Type& shape,
                                               const std::string& path) {
  if (!config.has_secrets()) return std::nullopt;
  std::optional<std::string> first;
  std::erase_if(shape.fields, [&](const iceberg::Field& field) {
    std::string inner = project::pii_path(path, shape.kind, field.name);
    if (shape.kind != TypeKind::kStruct || is_classified(config, inner)) return false;
    if (!first) first = std::move(inner);
    return true;
  });
  for (iceberg::Field& field : shape.fields) {
    auto inner = remove_unclassified(config, field.type, project::pii_path(path, shape.kind, field.name));
    if (!first) first = std::move(inner);
  }
  return first;
}

}  // namespace tarn::decode
