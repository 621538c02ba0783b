#include "sql/table_version.h"

#include <charconv>
#include <format>
#include <ranges>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "base/text.h"
#include "table/table_draft.h"

namespace tarn::sql {
namespace {

TableVersion at_snapshot(const TableVersion& table, const iceberg::Snapshot& snapshot) {
  return {table.name, table.metadata, &snapshot, &table.metadata->schema_of(snapshot)};
}

}  // namespace

TableVersion TableVersion::current(std::string name, std::shared_ptr<const iceberg::TableMetadata> metadata) {
  const iceberg::TableMetadata& table = *metadata;
  return {std::move(name), std::move(metadata), table.head(), &table.schema()};
}

TableVersion TableVersion::at_version(std::string_view version) const {
  if (const iceberg::Snapshot* head = metadata->head(version)) {
    // A branch has the table's schema, but held data has not been allowed to change that.
    const bool has_own_schema = metadata->refs.find(version)->second.is_tag || version == table::kHeldBranch;
    return has_own_schema ? at_snapshot(*this, *head) : TableVersion{name, metadata, head, &metadata->schema()};
  }
  int64_t id = 0;
  const auto [end, failure] = std::from_chars(version.begin(), version.end(), id);
  if (failure != std::errc{} || end != version.end()) {
    const auto refs = metadata->refs | std::views::keys | std::ranges::to<std::vector>();
    throw Error(ErrorKind::kNotFound, std::format("{} has no branch or tag {}", name, quote_for_message(version)),
                refs.empty() ? "" : "it has: " + join(refs, ", "));
  }
  const iceberg::Snapshot* found = metadata->snapshot(iceberg::SnapshotId{id});
  if (found == nullptr) {
    throw Error(ErrorKind::kNotFound, std::format("{} has no snapshot {}", name, id),
                "it may have expired; `tarn snapshots TABLE` lists the ones that a table has");
  }
  return at_snapshot(*this, *found);
}

TableVersion TableVersion::at_time(int64_t micros) const {
  if (const iceberg::Snapshot* found = metadata->snapshot_as_of(floor_divide(micros, 1000))) {
    return at_snapshot(*this, *found);
  }
  throw Error(ErrorKind::kNotFound, std::format("{} has no snapshot as old as {}Z", name, format_timestamp(micros)),
              "`tarn snapshots TABLE` lists the ones that a table has");
}

}  // namespace tarn::sql
