#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace tarn::io {

/// "s3" for "s3://bucket/key"; empty for a plain path.
std::string_view scheme_of(std::string_view location);

/// Whether it is a plain path, or a `file:` location.
bool is_local(std::string_view location);
/// Hadoop's `s3a` and `s3n` count too.
bool is_on_s3(std::string_view location);
bool is_on_gcs(std::string_view location);
/// `abfss` or `abfs`. Its bucket is "container@account.dfs.core.windows.net".
bool is_on_azure(std::string_view location);
/// Whether it is in any of those three.
bool is_in_bucket(std::string_view location);

/// The start of a location in a bucket, in the one spelling that tarn writes: "s3://bucket" for "s3a://bucket/key".
std::string bucket_location(std::string_view location);

struct ObjectName {
  std::string_view bucket;
  std::string_view key;
};

/// The parts of "s3://bucket/key".
ObjectName object_name(std::string_view location);

/// The location of what a user names: remote storage, or a path, which starts at `folder` unless it is absolute. It
/// ends in no slash.
std::string resolve_location(const std::filesystem::path& folder, std::string_view name);

/// `file://` and the absolute path, with nothing escaped: the form that Java and PyIceberg both open.
std::string location_of(const std::filesystem::path& path);

/// The path that a plain path, `file:/a` or `file:///a` names. Throws kUnsupported for other schemes.
std::filesystem::path local_path(std::string_view location);

/// The same for every spelling of one file: `file:/a`, `file:///a` and `/a`; `s3://`, `s3a://` and `s3n://`.
std::string file_identity(std::string_view location);

/// Whether it is `folder` or lies below it, by their text. One with a `..` is inside nothing.
bool is_inside(std::string_view location, std::string_view folder);

}  // namespace tarn::io
