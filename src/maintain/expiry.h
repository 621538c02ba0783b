#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "observe/run_context.h"

namespace tarn::maintain {

class OtherTables;

struct ExpiryRequest {
  /// None: max_snapshot_age(). A branch's own setting comes first.
  std::optional<std::chrono::milliseconds> older_than;
  std::optional<int64_t> max_snapshots;  // of a branch, and of those on none: the ones before these go, however young
  std::set<iceberg::SnapshotId> in_use;  // by consumers: they stay
  bool is_dry_run = false;
  /// A snapshot is as old as its successor, so the state that a commit has just replaced never goes for its age.
  bool counts_age_from_successor = false;
  /// For erasure: `older_than` holds whatever the table and its branches say about the number and age of snapshots.
  bool overrides_table_settings = false;
};

/// What Iceberg's rules and a request let go.
struct Expired {
  std::vector<std::string> refs;  // past their `max-ref-age-ms`
  std::vector<iceberg::SnapshotId> snapshots;
};

/// It does no I/O. Nothing goes from a table with `gc.enabled=false`.
Expired choose_expired(const iceberg::TableMetadata& metadata, const ExpiryRequest& request, int64_t now_ms);

constexpr std::string_view kMaxSnapshotAgeProperty = "history.expire.max-snapshot-age-ms";
/// By that property, or else 14 days.
std::chrono::milliseconds max_snapshot_age(const iceberg::TableMetadata& metadata);

bool may_remove_files(const iceberg::TableMetadata& metadata);

struct ExpiryResult {
  std::vector<iceberg::SnapshotId> snapshots;
  std::vector<std::string> refs;
  std::vector<std::string> files;  // removed
  int64_t bytes = 0;
  /// No longer the table's, but outside its folders or reached by another table, and so left alone.
  std::vector<std::string> kept_files;
  std::vector<std::string> notes;
};

/// Removes old snapshots, and then the files that only they needed. The snapshot of a branch or tag always stays.
/// It changes nothing unless all the metadata can be read. If it throws after its commit, as it does when the
/// catalog's answer was lost, the files that remain are orphans. A command for many tables passes one `others` to all.
ExpiryResult expire(const observe::RunContext& run, const catalog::TableName& name, const ExpiryRequest& request,
                    OtherTables* others = nullptr);

}  // namespace tarn::maintain
