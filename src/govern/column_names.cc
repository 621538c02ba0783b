#include "govern/column_names.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"

namespace tarn::govern {
namespace {

/// The field, and what it is in each of the other schemas that have it.
std::vector<const iceberg::Field*> follow_column(const iceberg::Field& field, const iceberg::Schema& start,
                                                 auto&& others) {
  std::vector<const iceberg::Field*> fields{&field};
  const iceberg::Schema* last = &start;
  for (const iceberg::Schema& schema : others) {
    const iceberg::Field* same = schema.find(fields.back()->id);
    const iceberg::Field* namesake = schema.find(fields.back()->name);
    if (same == nullptr && namesake != nullptr && last->find(namesake->id) == nullptr) same = namesake;
    if (same == nullptr) continue;
    fields.push_back(same);
    last = &schema;
  }
  return fields;
}

}  // namespace

std::vector<iceberg::Schema> schemas_in_order(const iceberg::TableMetadata& table) {
  std::vector<iceberg::Schema> schemas = table.schemas;
  schemas.push_back(table.schema());
  return schemas;
}

std::vector<std::string> names_through(const std::vector<iceberg::Schema>& schemas, const std::string& name,
                                       std::optional<int> schema_id) {
  const auto has_name = [&](const iceberg::Schema& schema) { return schema.find(name) != nullptr; };
  auto start = std::ranges::find_if(schemas, [&](const auto& one) { return one.id == schema_id && has_name(one); });
  if (start == schemas.end()) start = std::ranges::find_last_if(schemas, has_name).begin();
  if (start == schemas.end()) return {name};

  auto fields = follow_column(*start->find(name), *start, std::ranges::subrange(start + 1, schemas.end()));
  std::ranges::reverse(fields);
  fields.append_range(
      follow_column(*start->find(name), *start, std::ranges::subrange(schemas.begin(), start) | std::views::reverse));
  std::vector<std::string> names{fields.front()->name};
  for (const iceberg::Field* field : fields) {
    if (!std::ranges::contains(names, field->name) && schemas.back().find(field->name) == nullptr) {
      names.push_back(field->name);
    }
  }
  return names;
}

iceberg::Schema with_latest_names(const iceberg::TableMetadata& table, const iceberg::Schema& schema) {
  const std::vector<iceberg::Schema> schemas = schemas_in_order(table);
  const std::ranges::subrange later(std::ranges::find(schemas, schema.id, &iceberg::Schema::id), schemas.end());
  iceberg::Schema renamed = schema;
  std::set<std::string> taken;
  for (auto [field, stored] : std::views::zip(renamed.fields, schema.fields)) {
    field.name = follow_column(stored, schema, later).back()->name;
    if (!taken.insert(lower_case(field.name)).second) return schema;
  }
  return renamed;
}

}  // namespace tarn::govern
