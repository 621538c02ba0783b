#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "iceberg/manifest.h"

namespace tarn::iceberg {

/// The table's `commit.manifest*` properties, with the Java library's defaults.
struct ManifestSettings {
  explicit ManifestSettings(const Properties& properties);

  /// Merges whatever fits together, without waiting for many.
  void merge_all() {
    merge = true;
    min_count_to_merge = 0;
  }

  bool merge;
  int64_t min_count_to_merge;
  int64_t target_size_bytes;
};

/// Cuts a list of data manifests or of delete manifests, newest first, into groups that each become one manifest.
/// Only neighbours are grouped, so that the order of the files is kept.
std::vector<std::span<const ManifestFile>> group_manifests(std::span<const ManifestFile> manifests,
                                                           const ManifestSettings& settings);

}  // namespace tarn::iceberg
