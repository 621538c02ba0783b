#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_metadata.h"

// Locations as they are compared before a file is removed: file_identity(), with the symbolic links of local folders
// followed.
namespace tarn::maintain {

/// Remembers each folder, so that a file costs no call.
class RealPaths {
 public:
  /// If the file itself is a link, this is the link's path.
  std::string of_file(std::string_view location);

 private:
  std::map<std::string, std::string, std::less<>> folders_;
};

/// With every link followed, and no slash at its end.
std::string real_path(std::string_view location);

/// Whether one real path is the other, or below it.
bool lies_in(std::string_view path, std::string_view folder);

/// Where a table's writers put its files, as real paths. The first is its location.
struct TableFolders {
  explicit TableFolders(const iceberg::TableMetadata& metadata);

  bool hold(std::string_view path) const;
  bool overlap(const TableFolders& other) const;

  std::vector<std::string> paths;
};

}  // namespace tarn::maintain
