#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "merge/key_segment.h"
#include "observe/run_context.h"

namespace tarn::merge {

/// The segments that this machine has of one table's key index. Data files never change, so a segment stays true of its
/// files whatever becomes of the table, and may be removed at any time.
class KeyStore {
 public:
  /// So few rows are scanned about as quickly as they are looked up.
  static constexpr int64_t kLeastRows = 100'000;

  struct Place {
    size_t segment = 0;
    size_t file = 0;  // among the segment's
  };

  /// `metadata` is that of silver or its tombstones. The arguments must outlive it.
  KeyStore(const observe::RunContext& run, const project::TableConfig& config, const iceberg::TableMetadata& metadata);

  const std::vector<std::unique_ptr<KeySegment>>& segments() const { return segments_; }
  std::optional<Place> find(const iceberg::DataFile& file) const;

  /// Makes a segment for those of these files that have none, if they have enough rows. It takes in segments that are
  /// small beside it or mostly of files that are gone, so a table has few. Gives a note if that fails.
  std::optional<std::string> cover(const std::vector<const iceberg::DataFile*>& files);

 private:
  void open_segments();
  void remove_segment(size_t index);
  void place_files();
  void replace_segments(std::set<IndexedFile> wanted, int64_t rows);
  void write_segment(iceberg::ScanPlan plan);

  const observe::RunContext& run_;
  const project::TableConfig& config_;
  const iceberg::TableMetadata& metadata_;
  std::filesystem::path folder_;
  std::string prefix_;  // of the names of this table's segments
  std::string signature_;
  std::vector<std::unique_ptr<KeySegment>> segments_;  // the largest first
  std::map<IndexedFile, Place> places_;
};

/// Removes the segments from before an erasure, which another machine may have made, or all unless `is_in_use`.
void prune_key_index(const observe::RunContext& run, const project::TableConfig& config, bool is_in_use);

/// Removes what this machine has of the key index of a source table.
void remove_key_index(const project::Project& project, const std::string& table);

}  // namespace tarn::merge
