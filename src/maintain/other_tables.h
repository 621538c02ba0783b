#pragma once

#include <map>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "maintain/real_paths.h"
#include "observe/run_context.h"

namespace tarn::maintain {

/// Names the folder of Parquet files that a table was made of. They stay the user's once the table no longer has them.
constexpr std::string_view kRegisteredFromProperty = "tarn.registered-from";

/// What the rest of the catalog needs of one table's folders.
struct OthersClaims {
  std::unordered_set<std::string> files;  // as real paths
  std::vector<std::string> folders;       // of tables that lie below this one, or were made of files there
  std::unordered_set<std::string> uuids;  // of the tables whose folders overlap with its own
  std::vector<std::string> notes;
};

/// Finds out which files other tables reach. One serves a whole command, so that each table is read about once.
///
/// A table of the project that lies where tarn put it has only its own files, so its manifests are read only if its
/// folders overlap. Any other may have adopted files from anywhere.
class OtherTables {
 public:
  explicit OtherTables(const observe::RunContext& run) : run_(run) {}

  /// Throws if a table cannot be read, unless it is damaged or unsupported and is not known to overlap. That one gets
  /// a note, or one broken table would stop the upkeep of all.
  OthersClaims claims_on(const catalog::Table& table);

 private:
  struct Known {
    std::string metadata_location;
    TableFolders folders;
    bool may_adopt = true;
    std::optional<std::unordered_set<std::string>> files_elsewhere;  // than in its own folders
  };

  void add_claims(const catalog::TableName& name, const TableFolders& ours, OthersClaims& claims);
  Known& remember(const catalog::Table& table);

  const observe::RunContext& run_;
  RealPaths paths_;
  std::map<catalog::TableName, Known> known_;
};

}  // namespace tarn::maintain
