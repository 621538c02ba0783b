#include <format>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/table_update.h"

namespace tarn::iceberg {
namespace {

[[noreturn]] void report_conflict(std::string message) {
  throw Error(ErrorKind::kConflict, std::move(message), "another writer changed the table first; try again");
}

void require_number(std::string_view what, int expected, int found) {
  if (found != expected) report_conflict(std::format("the table's {} is {}, not {}", what, found, expected));
}

std::string describe_head(std::optional<SnapshotId> id) {
  return id ? std::format("at snapshot {}", std::to_underlying(*id)) : "absent";
}

struct RequirementCheck {
  const TableMetadata* base;

  const TableMetadata& table() const {
    if (base == nullptr) report_conflict("the table does not exist");
    return *base;
  }

  void operator()(const AssertCreate&) const {
    if (base != nullptr) report_conflict("the table already exists");
  }

  void operator()(const AssertTableUuid& wanted) const {
    if (equal_ignoring_case(table().uuid, wanted.uuid)) return;
    report_conflict(std::format("the table was replaced: its UUID is {}, not {}", table().uuid, wanted.uuid));
  }

  void operator()(const AssertRefSnapshotId& wanted) const {
    const auto expected = wanted.snapshot_id == kNoSnapshotId ? std::nullopt : wanted.snapshot_id;
    const Snapshot* head = base == nullptr ? nullptr : base->head(wanted.ref);
    const auto found = head == nullptr ? std::nullopt : std::optional(head->id);
    if (found == expected) return;
    report_conflict(std::format("`{}` is {}, not {}", wanted.ref, describe_head(found), describe_head(expected)));
  }

  void operator()(const AssertLastAssignedFieldId& wanted) const {
    require_number("last column id", std::to_underlying(wanted.id), std::to_underlying(table().last_column_id));
  }

  void operator()(const AssertCurrentSchemaId& wanted) const {
    require_number("current schema", wanted.id, table().current_schema_id);
  }

  void operator()(const AssertLastAssignedPartitionId& wanted) const {
    require_number("last partition id", std::to_underlying(wanted.id), std::to_underlying(table().last_partition_id));
  }

  void operator()(const AssertDefaultSpecId& wanted) const {
    require_number("partition spec", wanted.id, table().default_spec_id);
  }

  void operator()(const AssertDefaultSortOrderId& wanted) const {
    require_number("sort order", wanted.id, table().default_sort_order_id);
  }

  void operator()(const AssertRefs& wanted) const {
    if (table().refs != wanted.refs) report_conflict("the table's branches or tags have changed");
  }
};

}  // namespace

void check_requirements(const TableMetadata* base, std::span<const TableRequirement> requirements) {
  for (const TableRequirement& requirement : requirements) std::visit(RequirementCheck{base}, requirement);
}

}  // namespace tarn::iceberg
