#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "base/ids.h"
#include "iceberg/data_file.h"
#include "iceberg/table_metadata.h"
#include "io/storage.h"

namespace tarn::iceberg {

/// What one snapshot does to its parent.
struct FileChanges {
  std::vector<DataFile> added;    // data files, in the order to scan them, and position deletes or vectors
  std::set<std::string> removed;  // the paths of live files
  bool remove_all = false;        // every live file goes, before the added ones come
  bool keeps_rows = false;        // a rewrite that changes no row: the operation is "replace"
  Properties summary;             // beside the spec's counts and totals
  /// By a removed file's path, the indexes of the added ones that take its place in the order and its sequence number.
  std::map<std::string, std::vector<size_t>> successors;
  std::set<std::string> deleted_from;      // the data files that added deletes are for: they must still be live
  std::set<std::string> dangling_vectors;  // the data files, no longer live, whose deletion vectors go
  /// Merges all the manifests that fit together, and leaves out the entries of files that earlier snapshots removed.
  bool rewrites_manifests = false;
};

struct WrittenSnapshot {
  Snapshot snapshot;
  std::vector<std::string> metadata_files;  // the new manifests and manifest list, to remove if the commit is refused
};

/// Writes the manifests and list of the snapshot after `parent` (null for the first), with the table's next sequence
/// number. When files are removed, so are the delete files that can no longer apply to any.
/// An added deletion vector replaces its data file's earlier vector, and the position delete files for that file alone.
/// In v3, rows that have no id get one, from the table's next row id.
/// Merges small manifests as the `commit.manifest*` properties say. Leaves no file behind when it throws:
/// kConflict if a file that must be live is not, kUnsupported for anything but a rewrite in a v1 table.
WrittenSnapshot write_snapshot(io::Storage& storage, IdSource& ids, const TableMetadata& metadata,
                               const Snapshot* parent, SnapshotId id, int64_t now_ms, const FileChanges& changes);

}  // namespace tarn::iceberg
