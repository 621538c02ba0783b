#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage.h"
#include "project/project.h"

namespace tarn::pages {

constexpr const char* kIndexFile = "index.md";

/// The table's name, or if that would not do for a file's, the nearest that does and a hash.
std::string file_stem(const catalog::TableName& table);
inline std::string page_file(const catalog::TableName& table) { return file_stem(table) + ".md"; }

/// Where a project's pages are. Each starts with a line that marks it as this project's, and no other file is ever
/// changed or removed. That line has a version: any word by which to tell later whether the page is out of date.
class PageFolder {
 public:
  /// The arguments must outlive it.
  PageFolder(const project::Project& project, io::Storage& storage);

  std::string location_of(std::string_view file) const;
  /// Nothing unless there is such a page.
  std::optional<std::string> version_of(std::string_view file) const;

  /// Throws kUsage if someone else's file has that name.
  void write(std::string_view file, std::string_view version, std::string_view markdown) const;
  /// Whether there was such a page.
  bool remove(std::string_view file) const;
  /// Gives their locations.
  std::vector<std::string> remove_all_but(const std::set<std::string>& files) const;

 private:
  /// Nothing if there is no file.
  std::optional<std::string> first_line(std::string_view file) const;

  const project::Project& project_;
  io::Storage& storage_;
  std::string mark_;
};

}  // namespace tarn::pages
