#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "base/units.h"
#include "iceberg/deletion_vector.h"
#include "iceberg/scan_plan.h"

namespace tarn::maintain {

/// A data file, and the rows that a rewrite leaves out.
struct GroupFile {
  iceberg::ScanFile scan;
  iceberg::RowSet dead;

  const iceberg::DataFile& file() const { return scan.data.file; }
  int64_t live_rows() const { return file().record_count - static_cast<int64_t>(dead.cardinality()); }
  double live_share() const {
    return file().record_count > 0 ? static_cast<double>(live_rows()) / static_cast<double>(file().record_count) : 0;
  }
  int64_t live_bytes() const { return static_cast<int64_t>(static_cast<double>(file().size_bytes) * live_share()); }
};

/// Files that are rewritten together. Their rows are numbered through, dead ones too: those are the ordinals.
struct FileGroup {
  std::vector<GroupFile> files;
  bool is_in_place = false;   // the rows keep their order and their spec, and follow the last file's place
  bool repartitions = false;  // the files are of earlier specs
  bool is_cold = false;

  int64_t live_bytes() const {
    int64_t bytes = 0;
    for (const GroupFile& file : files) bytes += file.live_bytes();
    return bytes;
  }
};

/// From this size on, a second thread is worth a second file.
constexpr int64_t kSharedGroupBytes = 128 * kMiB;

/// How many files so many bytes are rewritten into.
inline int64_t files_for(int64_t bytes, int64_t target_bytes) {
  return std::max<int64_t>((bytes + target_bytes - 1) / target_bytes, bytes >= kSharedGroupBytes ? 2 : 1);
}

}  // namespace tarn::maintain
