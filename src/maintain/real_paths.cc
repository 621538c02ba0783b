#include "maintain/real_paths.h"

#include <algorithm>

#include "catalog/moved_lake.h"
#include "io/location.h"
#include "maintain/reachable.h"

namespace tarn::maintain {

std::string RealPaths::of_file(std::string_view location) {
  const size_t slash = location.rfind('/');
  if (slash == std::string_view::npos) return real_path(location);
  const std::string_view folder = location.substr(0, slash + 1);
  auto known = folders_.find(folder);
  if (known == folders_.end()) known = folders_.emplace(folder, real_path(folder)).first;
  return known->second + std::string(location.substr(slash));
}

std::string real_path(std::string_view location) {
  std::string path = file_identity(location);
  if (io::scheme_of(path).empty() && !path.empty()) path = catalog::resolved_path(path).string();
  while (path.ends_with('/')) path.pop_back();
  return path;
}

bool lies_in(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

TableFolders::TableFolders(const iceberg::TableMetadata& metadata)
    : paths{real_path(metadata.location), real_path(metadata.location + "/data"),
            real_path(metadata.metadata_folder())} {
  for (const char* key : {"write.data.path", "write.object-storage.path", "write.folder-storage.path"}) {
    const auto chosen = metadata.properties.find(key);
    if (chosen == metadata.properties.end()) continue;
    // A relative one is below the location, and an empty one must not stand for everything.
    if (chosen->second.starts_with('/') || chosen->second.contains(":/")) paths.push_back(real_path(chosen->second));
  }
}

bool TableFolders::hold(std::string_view path) const {
  return std::ranges::any_of(paths, [&](const std::string& folder) { return lies_in(path, folder); });
}

bool TableFolders::overlap(const TableFolders& other) const {
  return std::ranges::any_of(other.paths, [&](const std::string& folder) { return hold(folder); }) ||
         std::ranges::any_of(paths, [&](const std::string& folder) { return other.hold(folder); });
}

}  // namespace tarn::maintain
