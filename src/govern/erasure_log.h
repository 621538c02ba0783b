#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "govern/erasure.h"
#include "govern/key_source.h"
#include "table/lake.h"

// `state.erasures`, whose rows are only ever added to. docs/erasure.md specifies it.
namespace tarn::govern {

catalog::TableName erasures_name();

/// The lake's key, as load_token_key() gives it.
TokenKey key_of_lake(const project::Project& project, const table::Lake& lake, NewKey new_key);

/// The table as it is at one moment. Only read() and those after it do more than look at the catalog.
class ErasureLog {
 public:
  /// The arguments must outlive it.
  ErasureLog(const project::Project& project, const table::Lake& lake);

  int64_t count() const;
  /// Their ids.
  std::set<std::string> unfinished() const;

  /// All of them, in the order of recording.
  std::vector<Erasure> read() const;
  /// Those that a table's input is held to: its own, and those of a table that it has replaced on the same source.
  std::vector<Erasure> read(const project::TableConfig& config) const;

  // Each of these is one commit, and throws kConflict if the table has changed since it was loaded.

  /// As unfinished. The vault is given the key's fingerprint in the same commit, so that no other key is ever used.
  void add(std::span<const Erasure> erasures, const TokenKey& key) const;
  void add_values(const Erasure& erasure, const TokenSet& values) const;
  void mark_as_finished(const std::set<std::string>& ids) const;

 private:
  const project::Project& project_;
  table::Lake lake_;
  std::optional<catalog::Table> table_;
  iceberg::Properties progress_;
};

/// An erasure as a file of its own.
struct ExportedErasure {
  Erasure erasure;
  std::string key_fingerprint;
};

std::string to_json(const ExportedErasure& exported);
/// Throws kInvalidData.
ExportedErasure parse_exported_erasure(std::string_view json);

}  // namespace tarn::govern
