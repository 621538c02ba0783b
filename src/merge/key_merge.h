#pragma once

#include <optional>
#include <string>
#include <vector>

#include "merge/contest.h"
#include "merge/exchange.h"
#include "merge/file_set.h"
#include "merge/key_filter.h"
#include "merge/watermark.h"
#include "observe/run_context.h"

namespace tarn::merge {

/// Decides which row stands for each changed key, from keys and positions alone, in three stages:
/// the changes are scattered by key; so are the stored rows and tombstones that they may be about; each bucket is
/// decided by itself.
class KeyMerge {
 public:
  /// The arguments must outlive it.
  KeyMerge(const observe::RunContext& run, const std::vector<std::string>& key, const FileSet& changes,
           const table::TableDraft& silver, const table::TableDraft& tombstones, const Watermark& merged);

  const Verdict& verdict() const { return verdict_; }
  /// The files that the verdict's marks are about.
  const FileSet& rows() const { return *rows_; }
  const FileSet& tombstones() const { return *tombstones_; }
  const std::string& floor() const { return floor_; }
  const KeyCounts& counts() const { return counts_; }

 private:
  /// Gives the position of the slice's last truncate, if it has one.
  std::string scatter_changes(const FileSlice& slice);
  void scatter_stored(const FileSet& files, const FileSlice& slice, ClaimKind kind, RowMarks& removed);
  iceberg::Filter key_range_in(const iceberg::Schema& schema) const;
  bool is_older_than_changes(const iceberg::DataFile& stats, const iceberg::Schema& schema) const;
  void decide();

  const observe::RunContext& run_;
  const FileSet& changes_;
  std::vector<std::string> key_;
  iceberg::Schema key_schema_;  // the key as silver has it, then `_position`
  std::string floor_;
  std::string last_snapshot_;
  bool truncates_ = false;  // the floor has risen, so every stored row must be looked at
  std::optional<std::string> earliest_position_;
  std::optional<KeyFilter> key_filter_;  // none while nothing is stored
  Exchange change_claims_;
  Exchange stored_claims_;
  std::optional<FileSet> rows_;
  std::optional<FileSet> tombstones_;
  Verdict verdict_;
  KeyCounts counts_;
};

}  // namespace tarn::merge
