#include "server/outside_locations.h"

#include <re2/re2.h>

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>

#include "base/text.h"
#include "iceberg/confinement.h"
#include "iceberg/view_metadata.h"
#include "io/location.h"
#include "maintain/other_tables.h"
#include "project/table_names.h"

namespace tarn::server {
namespace {

std::string as_folder_name(std::string name) {
  constexpr size_t kLongestFolderName = 200;
  std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-' && c != '.'; }, '_');
  return name.substr(0, kLongestFolderName);
}

std::string folder_above(const std::string& location) { return location.substr(0, location.rfind('/')); }

/// No folder of the pipeline's or of a source's is named so, and none of a table with another name.
bool has_usual_shape(const RestCall& call, const catalog::TableName& name, const std::string& location) {
  static const RE2 random_part("[0-9a-f]{32}/?");
  const std::string start =
      io::file_identity(std::format("{}/{}-", namespace_folder(call.project(), name.space), as_folder_name(name.name)));
  const std::string place = io::file_identity(location);
  return place.starts_with(start) && RE2::FullMatch(place.substr(start.size()), random_part);
}

bool is_tarns_own(const RestCall& call, const catalog::TableName& name) {
  return project::is_reserved_namespace(name.space) || project::is_pipeline_table(call.project(), name);
}

std::vector<std::string> folders_of(catalog::Catalog& catalog, const catalog::Pointer& pointer) {
  std::vector folders{folder_above(pointer.metadata_location)};
  try {
    if (const auto table = pointer.kind == catalog::PointerKind::kTable ? catalog.load(pointer.name) : std::nullopt) {
      folders.append_range(folders_with_files(*table->metadata));
    }
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kIo) throw;  // a damaged table keeps nobody else from writing
  }
  return folders;
}

}  // namespace

std::set<std::string> folders_with_files(const iceberg::TableMetadata& table) {
  std::set<std::string> folders(std::from_range, iceberg::Confinement(table).folders());
  folders.insert(table.location);
  for (const auto& [key, value] : table.properties) {
    if (key == maintain::kRegisteredFromProperty || (!table.properties.contains(iceberg::kConfinedProperty) &&
                                                     key.starts_with("write.") && key.ends_with(".path"))) {
      folders.insert(value);
    }
  }
  return folders;
}

std::string namespace_folder(const project::Project& project, const std::string& space) {
  if (project.namespace_locations.contains(space)) return project.namespace_locations.at(space);
  return std::format("{}/{}", folder_above(project.namespace_locations.find(project::kGold)->second),
                     as_folder_name(space));
}

std::string new_location(const RestCall& call, const catalog::TableName& name) {
  std::string random_part = call.keeper.lake.ids.uuid();
  std::erase(random_part, '-');
  return std::format("{}/{}-{}", namespace_folder(call.project(), name.space), as_folder_name(name.name), random_part);
}

void require_location(const RestCall& call, const project::Role& role, const catalog::TableName& name,
                      const std::string& location) {
  const auto overlaps = [&](const std::string& other) {
    return io::is_inside(location, other) || io::is_inside(other, location);
  };
  const auto refuse = [&](std::string_view why) {
    call.keeper.deny(call.caller, name, std::format("it cannot be in {}, {}", quote_for_message(location), why));
  };
  const bool is_usual = has_usual_shape(call, name, location);
  if (!is_usual && std::ranges::none_of(role.locations, [&](const std::string& allowed) {
        return io::is_inside(location, allowed) && !io::is_inside(allowed, location);
      })) {
    refuse("which is not under the role's `locations`; leave the location to the catalog");
  }
  if (!is_usual && std::ranges::any_of(call.project().namespace_locations | std::views::values, overlaps))
    refuse("which overlaps the warehouse");
  for (const catalog::Pointer& other : call.catalog().pointers()) {
    const bool may_be_there = !is_usual || !is_tarns_own(call, other.name);  // which saves loading most of the lake
    if (other.name != name && may_be_there && std::ranges::any_of(folders_of(call.catalog(), other), overlaps))
      refuse("which overlaps the folder of another table or view");
  }
}

void require_paths_inside(const RestCall& call, const catalog::TableName& name, const iceberg::Properties& before,
                          const iceberg::Properties& after, std::span<const std::string> folders) {
  for (const auto& [key, path] : after) {
    if (!key.starts_with("write.") || !key.ends_with(".path") || (before.contains(key) && before.at(key) == path))
      continue;
    if (std::ranges::any_of(folders, [&](const std::string& folder) { return io::is_inside(path, folder); })) continue;
    call.keeper.deny(call.caller, name, std::format("{} must be inside its folder", quote_for_message(key)));
  }
}

bool lies_where_it_says(const catalog::Table& table) {
  return io::file_identity(folder_above(table.metadata_location)) ==
         io::file_identity(table.metadata->location + "/metadata");
}

bool has_folder_to_itself(const RestCall& call, const catalog::Table& table) {
  const auto lies_in_it = [&](const catalog::Pointer& other) {
    return other.name != table.name && io::is_inside(other.metadata_location, table.metadata->location);
  };
  return lies_where_it_says(table) &&
         (is_tarns_own(call, table.name) || std::ranges::none_of(call.catalog().pointers(), lies_in_it));
}

}  // namespace tarn::server
