#include "io/location.h"

#include <format>

#include "base/error.h"

namespace tarn::io {

std::string_view scheme_of(std::string_view location) {
  const size_t end = location.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.");
  if (end == std::string_view::npos) return {};
  const std::string_view scheme = location.substr(0, end);
  return location.substr(end).starts_with(scheme == "file" ? ":" : "://") ? scheme : std::string_view();
}

bool is_local(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  return scheme.empty() || scheme == "file";
}

bool is_on_s3(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  return scheme == "s3" || scheme == "s3a" || scheme == "s3n";
}

bool is_on_gcs(std::string_view location) { return scheme_of(location) == "gs"; }

bool is_on_azure(std::string_view location) { return scheme_of(location) == "abfss" || scheme_of(location) == "abfs"; }

bool is_in_bucket(std::string_view location) {
  return is_on_s3(location) || is_on_gcs(location) || is_on_azure(location);
}

std::string bucket_location(std::string_view location) {
  const std::string_view scheme = is_on_s3(location) ? "s3" : is_on_azure(location) ? "abfss" : scheme_of(location);
  return std::format("{}://{}", scheme, object_name(location).bucket);
}

ObjectName object_name(std::string_view location) {
  location.remove_prefix(scheme_of(location).size() + 3);
  const size_t slash = location.find('/');
  return {location.substr(0, slash), slash == std::string_view::npos ? "" : location.substr(slash + 1)};
}

std::string resolve_location(const std::filesystem::path& folder, std::string_view name) {
  if (!is_in_bucket(name)) return location_of(folder / local_path(name));
  const std::string_view key = object_name(name).key;
  const std::string_view kept = key.substr(0, key.find_last_not_of('/') + 1);
  return std::format("{}{}{}", bucket_location(name), kept.empty() ? "" : "/", kept);
}

std::string location_of(const std::filesystem::path& path) {
  std::string absolute = std::filesystem::absolute(path).lexically_normal().string();
  if (absolute.size() > 1 && absolute.ends_with('/')) absolute.pop_back();
  return "file://" + absolute;
}

std::filesystem::path local_path(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  if (scheme.empty()) return location;
  if (scheme != "file") {
    throw Error(ErrorKind::kUnsupported, std::format("{}: `{}://` storage is not supported", location, scheme),
                "use a local folder, s3://, gs:// or abfss://");
  }
  location.remove_prefix(location.starts_with("file://") ? 7 : 5);
  return location;
}

std::string file_identity(std::string_view location) {
  const std::string_view scheme = scheme_of(location);
  if (is_in_bucket(location)) return std::format("{}/{}", bucket_location(location), object_name(location).key);
  if (!scheme.empty() && scheme != "file") return std::string(location);
  if (!scheme.empty()) location.remove_prefix(scheme.size() + 1);
  if (!scheme.empty() && location.starts_with("//localhost/")) location.remove_prefix(11);
  while (location.starts_with("//")) location.remove_prefix(1);
  if (!location.contains("//") && !location.contains("/.")) return std::string(location);
  return std::filesystem::path(location).lexically_normal().string();
}

bool is_inside(std::string_view location, std::string_view folder) {
  const std::string place = file_identity(location) + '/';
  const std::string outer = file_identity(folder);
  return place.starts_with(outer.ends_with('/') ? outer : outer + '/') && !place.contains("/../");
}

}  // namespace tarn::io
