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

}  // namespace tarn::io
