#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "source/file_bytes.h"
#include "table/table_draft.h"

namespace tarn::source {

/// One row of the ledger: a range of a file that has been ingested. A range that begins at 0 starts the file anew, and
/// an empty one after that only records that the same content has another version.
struct LedgerEntry {
  std::string name;
  ByteRange range;
  uint64_t hash = 0;
  int64_t file_size_bytes = 0;
  std::string version;  // io::FileInfo's
  int64_t batch = 0;    // the commit to bronze that it belongs to, counted from 1
};

/// Which bytes of which files a table has ingested. It is a side table that commits together with bronze, whose
/// progress says how many batches count: rolling bronze back voids the entries of later ones.
class FileLedger {
 public:
  static table::TableDefinition definition();

  /// Throws kInvalidData if the ledger lacks some of bronze's `batches`, since their files would be read again.
  FileLedger(const table::Lake& lake, const table::TableDraft& ledger, int64_t batches);

  /// The ranges read of the file's latest content, in order; none for a new file.
  std::vector<const LedgerEntry*> entries_of(const std::string& name) const;

  /// Whether the file has been ingested with more than one content.
  bool was_replaced(const std::string& name) const;

  /// The name under which a new file's very bytes were ingested from another folder, if they were.
  std::optional<std::string> namesake_of(const std::string& name, const io::InputFile& file) const;

  /// How many commits to bronze took bytes of the file, in any of its contents.
  size_t batches_of(const std::string& name) const;

  /// Whether every byte of the file, in this very version, has been ingested.
  bool has_taken_all(const std::string& name, const io::FileInfo& file) const;

  /// Whether entries of batches beyond bronze's were found: rolled back, or another run's, made since bronze was
  /// loaded.
  bool has_void_entries() const { return has_void_entries_; }

  /// Writes more entries into the draft that it was read from.
  void append(const table::Lake& lake, table::TableDraft& ledger, const std::vector<LedgerEntry>& entries) const;

 private:
  void add(LedgerEntry entry);

  std::vector<LedgerEntry> entries_;
  std::unordered_map<std::string, std::vector<size_t>> current_;
  size_t data_files_ = 0;
  bool has_void_entries_ = false;
};

/// Whether the file still starts with the bytes that these entries were made from.
bool starts_with_ranges(const io::InputFile& file, const std::vector<const LedgerEntry*>& entries);

}  // namespace tarn::source
