#include "source/landing.h"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

#include "base/text.h"
#include "io/location.h"

namespace tarn::source {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kNameInMarker = "{name}";

std::vector<std::string> split_path(std::string_view path) {
  return path | std::views::split('/') | std::ranges::to<std::vector<std::string>>();
}

bool is_left_alone(std::string_view part) {
  static constexpr auto kStarts = std::to_array<std::string_view>({".", "_", "~$"});
  static constexpr auto kEnds = std::to_array<std::string_view>(
      {"~", ".tmp", ".temp", ".part", ".partial", ".filepart", ".crdownload", ".swp", "._copying_", "_$folder$"});
  const std::string name = lower_case(part);
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return name.starts_with(start); }) ||
         std::ranges::any_of(kEnds, [&](std::string_view end) { return name.ends_with(end); }) || name == "thumbs.db" ||
         name == "desktop.ini";
}

/// A glob that matches a folder takes all below it.
bool matches(std::span<const std::string> glob, std::span<const std::string> parts) {
  if (glob.empty()) return true;
  if (parts.empty()) return false;
  if (glob[0] == "**") return matches(glob.subspan(1), parts) || matches(glob, parts.subspan(1));
  return ::fnmatch(glob[0].c_str(), parts[0].c_str(), 0) == 0 && matches(glob.subspan(1), parts.subspan(1));
}

/// Where a source's paths start: in the project, or in a bucket.
struct LandingRoot {
  fs::path project;
  std::string bucket;  // such as "s3://name", or empty

  std::string name_of(const fs::path& path) const { return bucket + path.string(); }
  std::string location_of(const fs::path& path) const { return io::resolve_location(project, name_of(path)); }
};

std::vector<LandedFile> list_below(io::Storage& storage, const LandingRoot& root, const fs::path& folder,
                                   std::span<const std::string> glob) {
  const std::string location = root.location_of(folder);
  std::string prefix = root.name_of((folder / "x").lexically_normal());
  prefix.pop_back();
  std::vector<io::FileInfo> listed = storage.list(location);
  std::vector<std::pair<std::string_view, io::FileInfo*>> taken;  // these sort quicker than the files would
  for (io::FileInfo& info : listed) {
    const auto below = std::string_view(info.location).substr(info.location.find_first_not_of('/', location.size()));
    const auto is_part_left_alone = [](const auto& part) { return is_left_alone(std::string_view(part)); };
    if (std::ranges::any_of(below | std::views::split('/'), is_part_left_alone)) continue;
    if (glob.empty() || matches(glob, split_path(below))) taken.emplace_back(below, &info);
  }
  std::ranges::sort(taken);
  std::vector<LandedFile> files;
  files.reserve(taken.size());
  for (const auto& [below, info] : taken) files.push_back({prefix + std::string(below), std::move(*info)});
  return files;
}

}  // namespace

std::vector<LandedFile> list_landed_files(io::Storage& storage, const fs::path& project_root, const std::string& path) {
  const LandingRoot root{project_root, io::is_local(path) ? "" : io::bucket_location(path)};
  const fs::path whole =
      (root.bucket.empty() ? io::local_path(path) : fs::path("/") / io::object_name(path).key).lexically_normal();
  // As a folder first: on S3, an object may have a folder's name, or the right to look at it may be lacking.
  if (auto files = list_below(storage, root, whole, {}); !files.empty()) return files;
  if (auto file = storage.stat(root.location_of(whole))) return {{root.name_of(whole), std::move(*file)}};

  fs::path folder;
  std::vector<std::string> glob;
  for (const fs::path& part : whole) {
    if (glob.empty() && part.string().find_first_of("*?[") == std::string::npos) {
      folder /= part;
    } else if (!part.empty()) {
      glob.push_back(part.string());
    }
  }
  return glob.empty() ? std::vector<LandedFile>() : list_below(storage, root, folder, glob);
}

std::string marker_of(std::string_view file, std::string_view marker) {
  const size_t name_start = file.rfind('/') + 1;
  std::string name(marker);
  if (const size_t at = name.find(kNameInMarker); at != std::string::npos) {
    name.replace(at, kNameInMarker.size(), file.substr(name_start));
  }
  return name.insert(0, file.substr(0, name_start));
}

bool is_marker(std::string_view file, std::string_view marker) {
  const std::string_view name = file.substr(file.rfind('/') + 1);
  const size_t at = marker.find(kNameInMarker);
  if (at == std::string_view::npos) return name == marker;
  return name.starts_with(marker.substr(0, at)) && name.ends_with(marker.substr(at + kNameInMarker.size()));
}

}  // namespace tarn::source
