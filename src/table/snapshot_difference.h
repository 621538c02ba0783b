#pragma once

#include <map>
#include <mutex>
#include <string>

#include "table/deleted_rows.h"

namespace tarn::table {

/// The rows of one snapshot that another of the same table lacks. A row is known by its file and position, so one that
/// was rewritten differs. Neither snapshot need be the other's ancestor. Safe to call from any thread.
class SnapshotDifference {
 public:
  /// A null `other` is the empty table. The arguments must outlive it.
  SnapshotDifference(io::Storage& storage, const iceberg::TableMetadata& metadata, DeletedRows& deleted_rows,
                     const iceberg::Snapshot* other)
      : storage_(storage), metadata_(metadata), deleted_rows_(deleted_rows), other_(other) {}

  /// The files that may hold such rows. Every request must be for the same snapshot.
  iceberg::ScanPlan plan(iceberg::ScanRequest request);

  /// Those rows, for a planned file that both snapshots have. Null for any other, all of whose live rows differ.
  const iceberg::RowSet* rows_of_shared(const iceberg::ScanFile& file);

 private:
  bool has_rows_beyond(const iceberg::ScanFile& file, const iceberg::ScanFile& in_other);

  io::Storage& storage_;
  const iceberg::TableMetadata& metadata_;
  DeletedRows& deleted_rows_;
  const iceberg::Snapshot* other_;
  std::mutex mutex_;
  std::map<std::string, iceberg::RowSet> shared_rows_;  // by path
};

}  // namespace tarn::table
