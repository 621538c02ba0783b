#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "base/ids.h"
#include "iceberg/manifest.h"

// Copies of the files that hold other files' paths. All else in them stays as it is, so they keep any writer's schema,
// format version and unknown fields, and what their entries inherit.
namespace tarn::iceberg {

using PathMap = std::function<std::string(const std::string&)>;

/// A manifest list whose rows have the paths and lengths of `manifests`, which were read from it.
std::string rewrite_manifest_list(std::string_view bytes, std::span<const ManifestFile> manifests, IdSource& ids);

/// A manifest whose entries have the paths, sizes and referenced data files of `entries`, which were read from it.
/// Position deletes also get their split offsets, column sizes and bounds.
std::string rewrite_manifest(std::string_view bytes, std::span<const ManifestEntry> entries, IdSource& ids);

/// Changes the locations of a table's statistics and partition statistics files.
void rewrite_statistics_paths(TableMetadata& metadata, const PathMap& map);

}  // namespace tarn::iceberg
