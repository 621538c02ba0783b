#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "maintain/backup_folder.h"
#include "observe/run_context.h"

// A restore first lists the folders that it will fill in a file, so that another knows their files for its own.
namespace tarn::maintain {

/// What a restore, or the mending of a moved lake, has written.
struct RestoredTables {
  std::vector<catalog::Pointer> pointers;
  int64_t copied_files = 0;
  int64_t rewritten_files = 0;
  std::set<catalog::TableName> lacking_files;  // after a move: those that name a file which is in neither place
};

/// Writes the backup's tables and views to the project's warehouse, in place of what an unfinished restore has left
/// there, and tells no catalog. Throws kUsage if their folders hold other files.
RestoredTables restore_tables(const observe::RunContext& run, const BackupFolder& backup, const BackupIndex& index,
                              const std::set<catalog::TableName>& without);

bool has_unfinished_restore(const project::Project& project, io::Storage& storage);
/// To be called once the catalog has the tables.
void end_restore(const project::Project& project, io::Storage& storage);

/// Makes the swaps, or throws.
void repoint_or_throw(catalog::Catalog& catalog, std::span<const catalog::PointerSwap> swaps);

/// Hands out a folder of the project's warehouse for each table and view.
class FolderChooser {
 public:
  explicit FolderChooser(const project::Project& project) : project_(project) {}

  /// One of tarn's namespaces has its own folder. Any other lies beside silver's.
  std::string choose(const catalog::TableName& name, catalog::PointerKind kind);

 private:
  const project::Project& project_;
  std::set<std::string> chosen_;
};

}  // namespace tarn::maintain
