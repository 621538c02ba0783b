#include "iceberg/update_json.h"

#include <algorithm>
#include <format>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/schema_json.h"
#include "iceberg/snapshot_json.h"

namespace tarn::iceberg {
namespace {

struct RequirementWriter {
  Json& list;

  void add(std::string_view type, Json members = Json::object()) const {
    members["type"] = type;
    list.push_back(std::move(members));
  }

  void operator()(const AssertCreate& /*it*/) const { add("assert-create"); }
  void operator()(const AssertTableUuid& it) const { add("assert-table-uuid", {{"uuid", it.uuid}}); }
  void operator()(const AssertRefSnapshotId& it) const {
    const bool exists = it.snapshot_id && it.snapshot_id != kNoSnapshotId;
    add("assert-ref-snapshot-id", {{"ref", it.ref}, {"snapshot-id", exists ? Json(*it.snapshot_id) : Json()}});
  }
  void operator()(const AssertLastAssignedFieldId& it) const {
    add("assert-last-assigned-field-id", {{"last-assigned-field-id", it.id}});
  }
  void operator()(const AssertCurrentSchemaId& it) const {
    add("assert-current-schema-id", {{"current-schema-id", it.id}});
  }
  void operator()(const AssertLastAssignedPartitionId& it) const {
    add("assert-last-assigned-partition-id", {{"last-assigned-partition-id", it.id}});
  }
  void operator()(const AssertDefaultSpecId& it) const { add("assert-default-spec-id", {{"default-spec-id", it.id}}); }
  void operator()(const AssertDefaultSortOrderId& it) const {
    add("assert-default-sort-order-id", {{"default-sort-order-id", it.id}});
  }
  void operator()(const AssertRefs& it) const {
    for (const auto& [name, ref] : it.refs) (*this)(AssertRefSnapshotId{name, ref.snapshot_id});
  }
};

struct UpdateWriter {
  Json& list;

  void add(std::string_view action, Json members) const {
    members["action"] = action;
    list.push_back(std::move(members));
  }

  void operator()(const AssignUuid& it) const { add("assign-uuid", {{"uuid", it.uuid}}); }
  void operator()(const UpgradeFormatVersion& it) const {
    add("upgrade-format-version", {{"format-version", it.format_version}});
  }
  void operator()(const AddSchema& it) const { add("add-schema", {{"schema", schema_to_json(it.schema)}}); }
  void operator()(const SetCurrentSchema& it) const { add("set-current-schema", {{"schema-id", it.id}}); }
  void operator()(const AddSpec& it) const { add("add-spec", {{"spec", spec_to_json(it.spec)}}); }
  void operator()(const SetDefaultSpec& it) const { add("set-default-spec", {{"spec-id", it.id}}); }
  void operator()(const AddSortOrder& it) const {
    // Java keeps the id 0 for the order without fields, whatever id the table then gives.
    SortOrder order = it.order;
    order.id = order.fields.empty() ? 0 : std::max(order.id, 1);
    add("add-sort-order", {{"sort-order", sort_order_to_json(order)}});
  }
  void operator()(const SetDefaultSortOrder& it) const { add("set-default-sort-order", {{"sort-order-id", it.id}}); }
  void operator()(const AddSnapshot& it) const {
    add("add-snapshot", {{"snapshot", snapshot_to_json(it.snapshot, it.snapshot.sequence_number > 0 ? 2 : 1)}});
  }
  void operator()(const SetSnapshotRef& it) const {
    Json members = ref_to_json(it.ref);
    members["ref-name"] = it.name;
    add("set-snapshot-ref", std::move(members));
  }
  /// One at a time, as servers before Iceberg 1.9 demand.
  void operator()(const RemoveSnapshots& it) const {
    for (const SnapshotId id : it.ids) add("remove-snapshots", {{"snapshot-ids", Json::array({id})}});
  }
  void operator()(const RemoveSnapshotRef& it) const { add("remove-snapshot-ref", {{"ref-name", it.name}}); }
  void operator()(const SetLocation& it) const { add("set-location", {{"location", it.location}}); }
  void operator()(const SetProperties& it) const { add("set-properties", {{"updates", it.properties}}); }
  void operator()(const RemoveProperties& it) const { add("remove-properties", {{"removals", it.keys}}); }
  void operator()(const RemoveSchemas& it) const { add("remove-schemas", {{"schema-ids", it.ids}}); }
  void operator()(const RemoveSpecs& it) const { add("remove-partition-specs", {{"spec-ids", it.ids}}); }
  void operator()(const SetStatistics& it) const {
    const std::string key = it.of_partitions ? "partition-statistics" : "statistics";
    Json members = {{"snapshot-id", it.snapshot_id}};
    if (it.file) members[key] = parse_json(*it.file);
    add((it.file ? "set-" : "remove-") + key, std::move(members));
  }
};

TableRequirement requirement_from_json(const Json& json) {
  const auto type = required_member<std::string>(json, "type");
  const std::string_view subject = std::string_view(type).substr(type.find('-') + 1);
  if (type == "assert-create") return AssertCreate{};
  if (type == "assert-table-uuid") return AssertTableUuid{required_member<std::string>(json, "uuid")};
  if (type == "assert-ref-snapshot-id") {
    return AssertRefSnapshotId{required_member<std::string>(json, "ref"),
                               optional_member<SnapshotId>(json, "snapshot-id")};
  }
  if (type == "assert-last-assigned-field-id")
    return AssertLastAssignedFieldId{required_member<FieldId>(json, subject)};
  if (type == "assert-current-schema-id") return AssertCurrentSchemaId{required_member<int>(json, subject)};
  if (type == "assert-last-assigned-partition-id")
    return AssertLastAssignedPartitionId{required_member<FieldId>(json, subject)};
  if (type == "assert-default-spec-id") return AssertDefaultSpecId{required_member<int>(json, subject)};
  if (type == "assert-default-sort-order-id") return AssertDefaultSortOrderId{required_member<int>(json, subject)};
  throw Error(ErrorKind::kInvalidData, std::format("there is no requirement {}", quote_for_message(type)));
}

template <typename Item>
std::vector<Item> items_in(const Json& json, std::string_view key) {
  std::vector<Item> items;
  for (const Json& item : required_array(json, key)) items.push_back(json_as<Item>(item, key));
  return items;
}

/// Other engines refuse a table whose metadata lacks any of these.
SetStatistics statistics_from_json(const Json& file, bool of_partitions) {
  required_member<std::string>(file, "statistics-path");
  required_member<int64_t>(file, "file-size-in-bytes");
  if (!of_partitions) {
    required_member<int64_t>(file, "file-footer-size-in-bytes");
    required_array(file, "blob-metadata");
  }
  return {of_partitions, required_member<SnapshotId>(file, "snapshot-id"), dump_json(file)};
}

TableUpdate update_from_json(const Json& json) {
  const auto action = required_member<std::string>(json, "action");
  const auto text = [&](std::string_view key) { return required_member<std::string>(json, key); };
  if (action == "assign-uuid") return AssignUuid{text("uuid")};
  if (action == "upgrade-format-version") return UpgradeFormatVersion{required_member<int>(json, "format-version")};
  if (action == "add-schema") return AddSchema{schema_from_json(member(json, "schema"))};
  if (action == "set-current-schema") return SetCurrentSchema{required_member<int>(json, "schema-id")};
  if (action == "add-spec") return AddSpec{spec_from_json(member(json, "spec"))};
  if (action == "set-default-spec") return SetDefaultSpec{required_member<int>(json, "spec-id")};
  if (action == "add-sort-order") return AddSortOrder{sort_order_from_json(member(json, "sort-order"))};
  if (action == "set-default-sort-order") return SetDefaultSortOrder{required_member<int>(json, "sort-order-id")};
  if (action == "add-snapshot") return AddSnapshot{snapshot_from_json(member(json, "snapshot"))};
  if (action == "set-snapshot-ref") return SetSnapshotRef{text("ref-name"), ref_from_json(json)};
  if (action == "remove-snapshots") return RemoveSnapshots{items_in<SnapshotId>(json, "snapshot-ids")};
  if (action == "remove-snapshot-ref") return RemoveSnapshotRef{text("ref-name")};
  if (action == "set-location") return SetLocation{text("location")};
  if (action == "set-properties") return SetProperties{optional_properties(json, "updates")};
  if (action == "remove-properties") return RemoveProperties{items_in<std::string>(json, "removals")};
  if (action == "remove-schemas") return RemoveSchemas{items_in<int>(json, "schema-ids")};
  if (action == "remove-partition-specs") return RemoveSpecs{items_in<int>(json, "spec-ids")};
  for (const std::string key : {"statistics", "partition-statistics"}) {
    const bool of_partitions = key != "statistics";
    if (action == "set-" + key) return statistics_from_json(member(json, key), of_partitions);
    if (action == "remove-" + key)
      return SetStatistics{of_partitions, required_member<SnapshotId>(json, "snapshot-id")};
  }
  throw Error(ErrorKind::kInvalidData, std::format("tarn knows no update {}", quote_for_message(action)));
}

}  // namespace

Json requirements_to_json(std::span<const TableRequirement> requirements) {
  Json list = Json::array();
  for (const TableRequirement& requirement : requirements) std::visit(RequirementWriter{list}, requirement);
  return list;
}

Json updates_to_json(std::span<const TableUpdate> updates) {
  Json list = Json::array();
  for (const TableUpdate& update : updates) std::visit(UpdateWriter{list}, update);
  return list;
}

std::vector<TableRequirement> requirements_from_json(const Json& json) {
  std::vector<TableRequirement> requirements;
  for (const Json& item : json_array(json, "requirements")) requirements.push_back(requirement_from_json(item));
  return requirements;
}

std::vector<TableUpdate> updates_from_json(const Json& json) {
  std::vector<TableUpdate> updates;
  for (const Json& item : json_array(json, "updates")) updates.push_back(update_from_json(item));
  return updates;
}

}  // namespace tarn::iceberg
