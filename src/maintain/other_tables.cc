#include "maintain/other_tables.h"

#include <algorithm>
#include <format>
#include <utility>

#include "base/error.h"
#include "maintain/own_tables.h"
#include "maintain/reachable.h"

namespace tarn::maintain {

OthersClaims OtherTables::claims_on(const catalog::Table& table) {
  const TableFolders ours(*table.metadata);
  OthersClaims claims;
  for (const catalog::TableName& name : run_.lake.catalog.list_tables()) {
    if (name == table.name) continue;
    try {
      table::replan_on_conflict(run_.lake, [&] { add_claims(name, ours, claims); });
    } catch (Error& error) {
      const auto known = known_.find(name);
      const bool is_lasting = error.kind() == ErrorKind::kNotFound || error.kind() == ErrorKind::kInvalidData ||
                              error.kind() == ErrorKind::kUnsupported;
      if (!is_lasting || (known != known_.end() && known->second.folders.overlap(ours))) {
        error.add_context(std::format("cannot tell whether {} needs the same files", name.full()));
        throw;
      }
      claims.notes.push_back(std::format("{} cannot be read, and is taken to share no file", name.full()));
    }
  }
  return claims;
}

void OtherTables::add_claims(const catalog::TableName& name, const TableFolders& ours, OthersClaims& claims) {
  const auto earlier = known_.find(name);
  if (earlier != known_.end() && !earlier->second.may_adopt && !earlier->second.folders.overlap(ours)) return;
  const std::optional<catalog::Table> other = run_.lake.catalog.load(name);
  if (!other) return;
  Known& known = remember(*other);
  Walk walk(run_.lake.storage, run_.executor);
  const iceberg::Properties& properties = other->metadata->properties;
  if (const auto adopted = properties.find(kRegisteredFromProperty); adopted != properties.end()) {
    if (std::string folder = real_path(adopted->second); ours.hold(folder)) claims.folders.push_back(std::move(folder));
  }

  if (known.folders.overlap(ours)) {
    claims.uuids.insert(other->metadata->uuid);
    for (const std::string& folder : known.folders.paths) {
      if (ours.hold(folder) && !std::ranges::contains(ours.paths, folder)) claims.folders.push_back(folder);
    }
    walk.through_table(*other, [&](const ReachedFile& file) { claims.files.insert(paths_.of_file(file.location)); });
    return;
  }
  if (!known.may_adopt) return;
  if (!known.files_elsewhere) {
    std::unordered_set<std::string> elsewhere;
    walk.through_table(*other, [&](const ReachedFile& file) {
      if (auto path = paths_.of_file(file.location); !known.folders.hold(path)) elsewhere.insert(std::move(path));
    });
    known.files_elsewhere = std::move(elsewhere);
  }
  for (const std::string& path : *known.files_elsewhere) {
    if (ours.hold(path)) claims.files.insert(path);
  }
}

OtherTables::Known& OtherTables::remember(const catalog::Table& table) {
  const auto earlier = known_.find(table.name);
  if (earlier != known_.end() && earlier->second.metadata_location == table.metadata_location) return earlier->second;
  const project::Project& project = run_.project;
  const bool is_placed_by_catalog = project.rest_catalog && project.rest_catalog->chooses_locations;
  const bool is_where_tarn_put_it =
      !owner_of(project, table.name).is_foreign() &&
      (is_placed_by_catalog || file_identity(table.metadata->location) ==
                                   file_identity(project.table_location(table.name.space, table.name.name)));
  Known known{.metadata_location = table.metadata_location,
              .folders = TableFolders(*table.metadata),
              .may_adopt = !is_where_tarn_put_it};
  return known_.insert_or_assign(table.name, std::move(known)).first->second;
}

}  // namespace tarn::maintain
