#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/table_metadata.h"

// The view specification's metadata, format version 1.
namespace tarn::iceberg {

struct ViewRepresentation {
  std::string sql;
  std::string dialect;

  bool operator==(const ViewRepresentation&) const = default;
};

struct ViewVersion {
  int id = 0;
  int schema_id = 0;
  int64_t timestamp_ms = 0;
  Properties summary;
  std::vector<ViewRepresentation> representations;  // those of type `sql`
  std::optional<std::string> default_catalog;
  std::vector<std::string> default_namespace;

  /// The SQL in this dialect, or else the first. Throws kUnsupported if it has none.
  const std::string& sql(std::string_view dialect) const;
  bool means_the_same(const ViewVersion& other) const;
};

struct ViewLogEntry {
  int64_t timestamp_ms = 0;
  int version_id = 0;
};

struct ViewMetadata {
  std::string uuid;
  std::string location;
  std::vector<Schema> schemas;
  int current_version_id = 0;
  std::vector<ViewVersion> versions;
  std::vector<ViewLogEntry> version_log;
  Properties properties;

  const ViewVersion& current() const;
  const Schema& schema() const;

  /// These give the id that it gets, which for a schema may be an equal one's.
  int add_schema(Schema columns);
  int add_version(ViewVersion version);
  /// Versions beyond the property `version.history.num-entries` are forgotten. Throws kInvalidData for an unknown id.
  void make_current(int version_id, int64_t timestamp_ms);

  /// All three, unless this is the current definition already. Says whether it was not.
  bool define(ViewVersion version, Schema columns);
};

/// Throws kInvalidData, or kUnsupported for a later format.
ViewMetadata parse_view_metadata(std::string_view text);
ViewMetadata read_view_metadata(io::Storage& storage, const std::string& location);
std::string to_json(const ViewMetadata& metadata);

}  // namespace tarn::iceberg
