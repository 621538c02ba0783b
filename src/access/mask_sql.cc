#include <algorithm>
#include <array>
#include <format>

#include "access/treatments.h"
#include "base/sql_text.h"
#include "base/text.h"
#include "sql/condition.h"

// Treatments as SQL.
namespace tarn::access {
namespace {

using iceberg::TypeKind;

bool gives_text(const Treatment& treatment) {
  return treatment.mask == project::Mask::kHash || treatment.mask == project::Mask::kLast4;
}

bool is_treated_inside(const Treatments& treatments, const iceberg::Type& type) {
  return std::ranges::any_of(type.fields, [&](const iceberg::Field& inner) {
    return treatments.contains(inner.id) || is_treated_inside(treatments, inner.type);
  });
}

std::string masked(const Treatments& treatments, const iceberg::Field& field, const std::string& value) {
  const Treatment& treatment = treatments.at(field.id);
  const iceberg::Type& type = field.type;
  if (is_treated_inside(treatments, type)) return "NULL";  // its mask might show those parts
  const bool has_year =
      type.kind == TypeKind::kDate || (type.kind >= TypeKind::kTimestamp && type.kind <= TypeKind::kTimestampTzNs);
  const std::string text = std::format("CAST({} AS VARCHAR)", value);
  if (treatment.mask == project::Mask::kHash) return std::format("tarn_hash({})", text);
  if (treatment.mask == project::Mask::kLast4 && !type.is_nested()) {
    return std::format("'****' || right({0}, if(length({0}) > 4, 4, 0))", text);
  }
  if (treatment.mask == project::Mask::kYear && has_year) return std::format("date_trunc('year', {})", value);
  return treatment.mask == project::Mask::kSql
             ? sql::substitute_column(treatment.sql, std::array<std::string, 1>{"value"}, value).sql
             : "NULL";
}

/// A nested field keeps its type.
std::string with_inner_masks(const Treatments& treatments, const iceberg::Field& field, const std::string& value) {
  if (const auto own = treatments.find(field.id); own != treatments.end()) {
    const bool fits = !gives_text(own->second) || field.type.kind == TypeKind::kString;
    return fits ? masked(treatments, field, value) : "NULL";
  }
  if (!is_treated_inside(treatments, field.type)) return value;
  if (field.type.kind == TypeKind::kList) {
    const std::string element = std::format("tarn_element_{}", std::to_underlying(field.id));
    return std::format("list_transform({}, lambda {}: {})", value, element,
                       with_inner_masks(treatments, field.type.fields.front(), element));
  }
  if (field.type.kind != TypeKind::kStruct) return "NULL";
  std::vector<std::string> parts;
  for (const iceberg::Field& inner : field.type.fields) {
    const std::string part = std::format("struct_extract({}, {})", value, quote_literal(inner.name));
    parts.push_back(std::format("{} := {}", quote_identifier(inner.name), with_inner_masks(treatments, inner, part)));
  }
  return std::format("CASE WHEN {} IS NOT NULL THEN struct_pack({}) END", value, join(parts, ", "));
}

void make_optional(iceberg::Field& field) {
  field.required = false;
  for (iceberg::Field& inner : field.type.fields) {
    if (field.type.kind != TypeKind::kMap || &inner != field.type.fields.data()) make_optional(inner);
  }
}

void forget_defaults(iceberg::Field& field) {
  field.initial_default.reset();
  field.write_default.reset();
  std::ranges::for_each(field.type.fields, forget_defaults);
}

}  // namespace

std::vector<sql::VisibleColumn> visible_columns(const Treatments& treatments, const iceberg::Schema& schema) {
  std::vector<sql::VisibleColumn> columns;
  for (const iceberg::Field& field : schema.fields) {
    const auto own = treatments.find(field.id);
    if (own != treatments.end() && own->second.mask == project::Mask::kHide) continue;
    sql::VisibleColumn& column = columns.emplace_back(field);
    forget_defaults(column.field);
    if (own != treatments.end()) {
      column.expression = masked(treatments, field, quote_identifier(field.name));
      if (gives_text(own->second)) column.field.type = {TypeKind::kString};
    } else if (is_treated_inside(treatments, field.type)) {
      column.expression = with_inner_masks(treatments, field, quote_identifier(field.name));
    }
    if (!column.expression.empty()) make_optional(column.field);
  }
  return columns;
}

}  // namespace tarn::access
