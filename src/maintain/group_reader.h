#pragma once

#include <functional>
#include <span>
#include <vector>

#include "base/executor.h"
#include "maintain/file_group.h"
#include "table/arrow_types.h"

namespace tarn::maintain {

/// The row groups of one file that start at one of these rows.
struct GroupSlice {
  size_t file = 0;
  int64_t begin_row = 0;
  int64_t end_row = 0;
};

using BatchVisitor = std::function<void(const table::Batch&)>;

/// The column that a GroupReader adds after the others. Its id is in no table.
iceberg::Field ordinal_field();

/// Reads a group's live rows. Safe to call from any thread.
class GroupReader {
 public:
  /// The arguments must outlive it.
  GroupReader(io::Storage& storage, const iceberg::TableMetadata& metadata, const FileGroup& group);

  int64_t first_ordinal(size_t file) const { return first_ordinals_[file]; }

  /// All the rows, in their order, in at most so many shares of about equal size.
  std::vector<std::vector<GroupSlice>> share(int64_t count) const;

  /// Gives `projection` and the ordinal, in order and from one thread at a time.
  void read(std::span<const GroupSlice> slices, const iceberg::Schema& projection, const BatchVisitor& visit) const;
  /// Likewise, while other threads read the next small files.
  void read_ahead(std::span<const GroupSlice> slices, const iceberg::Schema& projection, Executor& executor,
                  const BatchVisitor& visit) const;

 private:
  void read_slice(const GroupSlice& slice, const iceberg::Schema& projection, const BatchVisitor& visit) const;
  /// Gives how many of these whole files it has read.
  size_t read_joined(std::span<const GroupSlice> slices, const iceberg::Schema& projection,
                     const BatchVisitor& visit) const;
  size_t small_files_at_start(std::span<const GroupSlice> slices) const;

  io::Storage& storage_;
  const iceberg::TableMetadata& metadata_;
  const FileGroup& group_;
  std::vector<int64_t> first_ordinals_;
};

}  // namespace tarn::maintain
