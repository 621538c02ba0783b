#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/executor.h"
#include "catalog/catalog.h"
#include "iceberg/manifest.h"

namespace tarn::maintain {

enum class FileRole { kMetadata, kEarlierMetadata, kManifestList, kManifest, kData, kDeletes, kStatistics };

struct ReachedFile {
  FileRole role = FileRole::kData;
  std::string location;  // as the metadata spells it
  std::optional<int64_t> size_bytes;
  const iceberg::ManifestEntry* entry = nullptr;  // of data and deletes, during the visit
};

/// The same for every spelling of one file: `file:/a`, `file:///a` and `/a`; `s3://`, `s3a://` and `s3n://`.
std::string file_identity(std::string_view location);

/// The one reachability walk. Visits, once each and from one thread at a time, the files that these snapshots need:
/// manifest lists, manifests, live data and delete files, and statistics. Throws if any metadata cannot be read.
void walk_snapshots(io::Storage& storage, Executor& executor, const iceberg::TableMetadata& metadata,
                    std::span<const iceberg::Snapshot* const> snapshots,
                    const std::function<void(const ReachedFile&)>& visit);

/// Likewise for all of a table's snapshots, and its metadata files.
void walk_table(io::Storage& storage, Executor& executor, const catalog::Table& table,
                const std::function<void(const ReachedFile&)>& visit);

}  // namespace tarn::maintain
