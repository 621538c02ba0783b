#pragma once

#include <map>
#include <optional>

#include "access/decision.h"
#include "observe/run_context.h"

// The rows of one policy copy. For policy_copy.cc alone.
namespace tarn::access {

/// What a copy was last built from, as its progress has it.
struct CopyState {
  catalog::TableName source;
  /// The source, and any table that the policy's SQL reads. An empty table has no snapshot.
  std::map<catalog::TableName, std::optional<iceberg::SnapshotId>> inputs;
  /// When it was built, if its SQL may give other rows from the same tables, as with now().
  std::optional<int64_t> unrepeatable_micros;

  static CopyState of(const catalog::Table& copy);

  bool is_current(const observe::RunContext& run, const catalog::Table& source_now) const;
  /// If the snapshot that it read is gone, as after an erasure, its own earlier ones must go too.
  bool can_go_on_from(const catalog::Table& source_now) const;
  /// Whether the other tables that its SQL reads have changed, which is as if the policy had.
  bool has_new_lookups(catalog::Catalog& catalog) const;
  bool has_lost_an_input(catalog::Catalog& catalog) const;
};

struct CopyRequest {
  catalog::TableName name;
  std::string location;  // if it is new
  std::optional<catalog::Table> existing;
  catalog::Table source;
  const Decision& decision;
  iceberg::Properties properties;  // to add
};

/// Applies the source's changes to the copy, or else writes it whole, and gives it as it then is. Throws kConflict if
/// another build came first.
catalog::Table build_copy(const observe::RunContext& run, const CopyRequest& request);

bool has_all_files(io::Storage& storage, const catalog::Table& copy);

}  // namespace tarn::access
