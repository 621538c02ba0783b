#include "catalog/moved_lake.h"

#include <algorithm>
#include <format>
#include <system_error>

#include "io/location.h"

namespace tarn::catalog {

Error moved_lake_error(const TableName& name, std::string_view from, std::string_view to) {
  return {ErrorKind::kIo,
          std::format("{}: the lake was copied or moved from {} to {}, and this table still points at the old place",
                      name.full(), from, to),
          "run `tarn restore --moved`, which rewrites this lake's paths and leaves the original as it is"};
}

bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder) {
  return std::ranges::mismatch(path, folder).in2 == folder.end();
}

bool is_left_behind(std::string_view location, const std::filesystem::path& old_folder,
                    const std::filesystem::path& new_folder) {
  std::error_code error;
  if (!io::is_local(location) || std::filesystem::equivalent(old_folder, new_folder, error)) return false;
  const auto path = resolved_path(io::local_path(location));
  const auto old_place = resolved_path(old_folder);
  const auto new_place = resolved_path(new_folder);
  const bool in_nested_copy = lies_within(new_place, old_place) && lies_within(path, new_place);
  return lies_within(path, old_place) && !in_nested_copy;
}

std::filesystem::path resolved_path(const std::filesystem::path& path) {
  const std::filesystem::path absolute = std::filesystem::absolute(path);
  std::error_code error;
  const std::filesystem::path resolved = std::filesystem::weakly_canonical(absolute, error);
  return error ? absolute.lexically_normal() : resolved;
}

}  // namespace tarn::catalog
