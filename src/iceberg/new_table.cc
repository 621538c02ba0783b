#include "iceberg/new_table.h"

#include <format>
#include <map>
#include <ranges>

#include "base/error.h"
#include "iceberg/properties.h"
#include "iceberg/schema_json.h"

namespace tarn::iceberg {
namespace {

void forget_field_ids(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.id = {};
    forget_field_ids(field.type.fields);
  }
}

void pair_field_ids(const std::vector<Field>& given, const std::vector<Field>& fresh, std::map<FieldId, FieldId>& ids) {
  for (const auto& [before, after] : std::views::zip(given, fresh)) {
    ids.emplace(before.id, after.id);
    pair_field_ids(before.type.fields, after.type.fields, ids);
  }
}

}  // namespace

std::vector<TableUpdate> updates_for_new_table(const Json& request) {
  const Schema given = schema_from_json(member(request, "schema"));
  Schema schema = given;
  FieldId last{};
  forget_field_ids(schema.fields);
  assign_field_ids(schema.fields, last);
  std::map<FieldId, FieldId> fresh;
  pair_field_ids(given.fields, schema.fields, fresh);
  const auto renumber = [&](FieldId& id) {
    if (!fresh.contains(id))
      throw Error(ErrorKind::kInvalidData, std::format("the schema has no field {}", std::to_underlying(id)));
    id = fresh.at(id);
  };
  for (FieldId& id : schema.identifier_field_ids) renumber(id);

  PartitionSpec spec;
  if (const Json* wanted = find_member(request, "partition-spec"))
    spec.fields = partition_fields_from_json(member(*wanted, "fields"));
  for (auto&& [index, field] : std::views::enumerate(spec.fields)) {
    renumber(field.source_id);
    field.id = FieldId{kFirstPartitionFieldId + static_cast<int32_t>(index)};
  }
  SortOrder order;
  if (const Json* wanted = find_member(request, "write-order")) order = sort_order_from_json(*wanted);
  for (auto& field : order.fields) renumber(field.source_id);

  Properties properties = optional_properties(request, "properties");
  const auto version =
      static_cast<int>(std::clamp<int64_t>(number_property(properties, "format-version", 2), 0, INT32_MAX));
  properties.erase("format-version");
  properties.emplace("write.parquet.compression-codec", "zstd");  // without it, Java writes gzip
  std::vector<TableUpdate> updates{UpgradeFormatVersion{version},
                                   AddSchema{std::move(schema)},
                                   SetCurrentSchema{},
                                   AddSpec{std::move(spec)},
                                   SetDefaultSpec{},
                                   AddSortOrder{std::move(order)},
                                   SetDefaultSortOrder{},
                                   SetProperties{std::move(properties)}};
  if (auto location = optional_member<std::string>(request, "location"))
    updates.emplace_back(SetLocation{std::move(*location)});
  return updates;
}

}  // namespace tarn::iceberg
