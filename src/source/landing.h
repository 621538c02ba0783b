#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/storage.h"

namespace tarn::source {

struct LandedFile {
  std::string name;  // as the source's path spells it: relative to the project, unless it is absolute or on S3
  io::FileInfo info;
};

/// The files that a source's path names, by name. The path is a file, a folder with all below it, or a glob, in which
/// `**` stands for any folders. Hidden and temporary files are left alone: `.x`, `_x`, `x~`, `x.tmp`, `x.part`.
std::vector<LandedFile> list_landed_files(io::Storage& storage, const std::filesystem::path& project_root,
                                          const std::string& path);

/// The name or location of the marker beside a file. In `marker`, "{name}" stands for the file's name.
std::string marker_of(std::string_view file, std::string_view marker);
/// Whether a file is some other's marker, and so no input.
bool is_marker(std::string_view file, std::string_view marker);

}  // namespace tarn::source
