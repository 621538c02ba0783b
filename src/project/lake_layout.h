#pragma once

#include <filesystem>
#include <vector>

#include "project/project.h"
#include "project/value_reader.h"

namespace tarn::project {

/// Fills in `project`'s namespace locations, storage and catalog from `warehouse`, `storage` and `catalog`.
void read_lake_layout(ValueReader& reader, const YamlNode& settings, Project& project);

/// The folders and the catalog file that tarn writes.
class LakePaths {
 public:
  explicit LakePaths(const Project& project);

  /// Whether a source's file, folder or glob holds one of them or lies in one, so that tarn would read its own output.
  bool overlaps(const std::string& source) const;
  /// Whether the paths of two sources could name one file.
  bool may_share_files(const std::string& source, const std::string& other) const;

 private:
  /// A place on S3 is a relative path, and so like no local one.
  std::filesystem::path path_of(const std::string& place) const;

  std::filesystem::path root_;
  std::vector<std::filesystem::path> paths_;
};

}  // namespace tarn::project
