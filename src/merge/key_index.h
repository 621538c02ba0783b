#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "merge/file_set.h"
#include "merge/key_store.h"

namespace tarn::merge {

/// Finds the rows of keys in some files of a FileSet without reading them, by the table's KeyStore.
class KeyIndex {
 public:
  /// It has no file.
  KeyIndex() = default;
  /// Has those of the files that `is_wanted`, unless they are too small or cannot be indexed, which `notes` are told
  /// of. The first three arguments must outlive it.
  KeyIndex(const observe::RunContext& run, const project::TableConfig& config, const FileSet& files,
           const std::function<bool(const iceberg::DataFile&)>& is_wanted, std::vector<std::string>& notes);

  bool is_empty() const { return segments_.empty(); }
  bool has(size_t file) const { return file < deleted_.size() && deleted_[file] != nullptr; }

  /// Visits the live rows of these keys, which are in the order of their hashes. False if the index is damaged. From
  /// any thread.
  bool find(std::span<const KeyProbe> keys, const std::function<void(const KeyProbe&, int64_t ordinal)>& visit) const;

 private:
  /// Of a file, once a key has been found in it.
  struct Deleted {
    std::mutex mutex;
    std::optional<iceberg::RowSet> rows;
  };

  bool is_deleted(size_t file, int64_t row) const;

  const FileSet* files_ = nullptr;
  std::unique_ptr<KeyStore> store_;
  /// For each segment in use, the index in `files_` of each of its files that counts.
  std::map<size_t, std::vector<std::optional<size_t>>> segments_;
  std::vector<std::unique_ptr<Deleted>> deleted_;  // null for a file that it lacks
};

/// Indexes the files of a table as it is now, so that the next merge finds them indexed. Gives notes.
std::vector<std::string> update_key_index(const observe::RunContext& run, const project::TableConfig& config,
                                          const catalog::TableName& name);

}  // namespace tarn::merge
