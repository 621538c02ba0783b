#include "maintain/joined_schema.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "table/foreign_parquet.h"

namespace tarn::maintain {
namespace {

/// Iceberg numbers its metadata columns down from the highest integer.
constexpr int32_t kHighestOwnFieldId = INT32_MAX / 2;

[[noreturn]] void refuse_join(std::string message) {
  throw Error(ErrorKind::kInvalidData, std::move(message),
              "register files that agree, or have `tarn add` make them the source of a table, which converts them");
}

std::string outer_type_name(const iceberg::Type& type) {
  if (!type.is_nested()) return to_string(type);
  if (type.kind == iceberg::TypeKind::kStruct) return "a struct";
  return type.kind == iceberg::TypeKind::kList ? "a list" : "a map";
}

}  // namespace

void JoinedSchema::add(const std::vector<iceberg::Field>& fields, const std::string& file) {
  join(columns_, fields, "", file);
}

const iceberg::Type* JoinedSchema::type_of(std::string_view name) const {
  const auto found = std::ranges::find_if(
      columns_, [&](const Column& column) { return equal_ignoring_case(column.field.name, name); });
  return found != columns_.end() ? &found->field.type : nullptr;
}

void JoinedSchema::join(std::vector<Column>& columns, const std::vector<iceberg::Field>& fields,
                        const std::string& prefix, const std::string& file) {
  for (const iceberg::Field& field : fields) {
    const std::string path = prefix + field.name;
    auto column = std::ranges::find_if(
        columns, [&](const Column& known) { return equal_ignoring_case(known.field.name, field.name); });
    if (column == columns.end()) {
      column = columns.insert(column, {.field = field, .type_from = file});
      column->field.id = table::kNoFieldId;
      column->field.type.fields.clear();
    }
    iceberg::Type& type = column->field.type;
    if (type.is_nested() ? type.kind != field.type.kind : !can_promote(field.type, type)) {
      if (type.is_nested() || !can_promote(type, field.type)) {
        refuse_join(std::format("column `{}` is {} in {}, and {} in {}", path, outer_type_name(type), column->type_from,
                                outer_type_name(field.type), file));
      }
      type = field.type;
      column->type_from = file;
    }
    if (!std::ranges::contains(column->spellings, field.name)) column->spellings.push_back(field.name);
    if (field.id != table::kNoFieldId) join_id(*column, field.id, path, file);
    join(column->inside, field.type.fields, path + ".", file);
  }
}

void JoinedSchema::join_id(Column& column, iceberg::FieldId id, const std::string& path, const std::string& file) {
  if (column.field.id == id) return;
  const int32_t given = std::to_underlying(id);
  if (given > kHighestOwnFieldId) {
    refuse_join(
        std::format("column `{}` of {} has the field id {}, as in an Iceberg table's own files", path, file, given));
  }
  if (column.field.id != table::kNoFieldId) {
    refuse_join(std::format("column `{}` has the field id {} in {}, and {} in {}", path,
                            std::to_underlying(column.field.id), ids_.at(column.field.id).file, given, file));
  }
  if (const auto [use, is_new] = ids_.try_emplace(id, path, file); !is_new) {
    refuse_join(std::format("the field id {} is that of `{}` in {}, and of `{}` in {}", given, use->second.path,
                            use->second.file, path, file));
  }
  column.field.id = id;
}

JoinedSchema::Result JoinedSchema::finish() const {
  int32_t last_id = ids_.empty() ? 0 : std::to_underlying(ids_.rbegin()->first);
  return number(columns_, last_id);
}

JoinedSchema::Result JoinedSchema::number(const std::vector<Column>& columns, int32_t& last_id) {
  Result result;
  for (const Column& column : columns) {
    iceberg::Field& field = result.fields.emplace_back(column.field);
    if (field.id == table::kNoFieldId) field.id = iceberg::FieldId{++last_id};
  }
  for (auto [column, field] : std::views::zip(columns, result.fields)) {
    Result inside = number(column.inside, last_id);
    field.type.fields = std::move(inside.fields);
    result.mapping.push_back({column.spellings, field.id, std::move(inside.mapping)});
  }
  return result;
}

}  // namespace tarn::maintain
