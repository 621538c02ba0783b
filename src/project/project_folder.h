#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "project/yaml.h"

namespace tarn::project {

bool is_yaml_file(const std::filesystem::path& file);

/// A project's files on disk, by paths relative to it. What cannot be read is a problem, and gives nothing.
class ProjectFolder {
 public:
  ProjectFolder(std::filesystem::path root, Problems& problems) : root_(std::move(root)), problems_(problems) {}

  /// The files at any depth below `folder`, sorted, without hidden ones. None if it does not exist.
  std::vector<std::filesystem::path> list(const std::string& folder) const;
  bool has_file(const std::filesystem::path& file) const;
  /// UTF-8, without a byte order mark. `name` is what messages call the file.
  std::optional<std::string> read_text(const std::filesystem::path& file, const std::string& name) const;
  std::optional<std::string> read_text(const std::string& file) const { return read_text(file, file); }
  std::optional<YamlNode> read_yaml(const std::filesystem::path& file, const std::string& name) const;
  std::optional<YamlNode> read_yaml(const std::string& file) const { return read_yaml(file, file); }

 private:
  std::filesystem::path root_;
  Problems& problems_;
};

}  // namespace tarn::project
