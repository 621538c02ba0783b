#pragma once

#include <string>

#include "server/rest_call.h"

// Where outside writers' tables and views may lie. Whoever writes a table gets its folder, so that must hold nothing
// else.
namespace tarn::server {

/// Its location, and the others that it has had files in.
std::set<std::string> folders_with_files(const iceberg::TableMetadata& table);

/// One of tarn's own, or else beside gold.
std::string namespace_folder(const project::Project& project, const std::string& space);

/// In the namespace's folder: the name, a hyphen and a random part.
std::string new_location(const RestCall& call, const catalog::TableName& name);

/// Throws kDenied unless it has that shape or is under the role's `locations`, and overlaps no other table or view.
void require_location(const RestCall& call, const project::Role& role, const catalog::TableName& name,
                      const std::string& location);

/// Throws kDenied if `after` has a new property that sends files out of these folders.
void require_paths_inside(const RestCall& call, const catalog::TableName& name, const iceberg::Properties& before,
                          const iceberg::Properties& after, std::span<const std::string> folders);

/// Whether its folder is the one that the catalog's pointer leads into. The metadata file alone is not to be believed.
bool lies_where_it_says(const catalog::Table& table);
/// And whether no other table or view lies inside it.
bool has_folder_to_itself(const RestCall& call, const catalog::Table& table);

}  // namespace tarn::server
