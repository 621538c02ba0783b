#include "maintain/expiry.h"

#include <algorithm>
#include <format>
#include <map>
#include <utility>

#include "base/error.h"
#include "maintain/other_tables.h"
#include "maintain/reachable.h"
#include "maintain/real_paths.h"

namespace tarn::maintain {
namespace {

constexpr const char* kFilesRemainHint = "`tarn maintain --orphans` removes the files that remain";

/// One table's expiry, planned on the table as it is now. Memory follows what goes, and not what stays.
class ExpiryAttempt {
 public:
  ExpiryAttempt(const observe::RunContext& run, const catalog::TableName& name, const ExpiryRequest& request,
                OtherTables& others)
      : run_(run), table_(catalog::load_named(run.lake.catalog, name.full())), others_(others) {
    auto [refs, snapshots] = choose_expired(*table_.metadata, request, run.lake.clock.now_micros() / 1000);
    result_.refs = std::move(refs);
    result_.snapshots = std::move(snapshots);
    if (!may_remove_files(*table_.metadata))
      result_.notes.emplace_back("no snapshot expires, since `gc.enabled` is false");
    if (result_.snapshots.empty()) return;
    run.lake.catalog.check_not_left_behind(table_);
    find_unneeded_files();
    spare_others_files();
  }

  bool changes_the_table() const { return !result_.snapshots.empty() || !result_.refs.empty(); }

  [[nodiscard]] bool commit_beyond_doubt() const {
    table::TableDraft draft(table_);
    for (const std::string& ref : result_.refs) draft.set_ref(ref, std::nullopt);
    draft.remove_snapshots(result_.snapshots);
    return table::commit_beyond_doubt(run_.lake, std::move(draft));
  }

  /// A snapshot that came since the plan, such as a cherry-picked one, may have taken a file back.
  void spare_what_is_needed_now() {
    table::replan_on_conflict(run_.lake, [&] {
      const catalog::Table now = catalog::load_named(run_.lake.catalog, table_.name.full());
      Walk(kept_walk_).through_table(now, [&](const ReachedFile& file) { spare(file); });
    });
    spare_others_files();
  }

  /// Data files go first, as what a failure leaves should not be rows.
  void remove_files() const {
    for (const bool is_content : {true, false}) {
      std::vector<const ReachedFile*> files;
      for (const auto& [path, file] : unneeded_) {
        if ((file.role == FileRole::kData || file.role == FileRole::kDeletes) == is_content) files.push_back(&file);
      }
      run_.executor.run(files.size(), [&](size_t index) { run_.lake.storage.remove(files[index]->location); });
    }
  }

  ExpiryResult result() const {
    ExpiryResult result = result_;
    for (const auto& [path, file] : unneeded_) {
      result.files.push_back(file.location);
      result.bytes += file.size_bytes.value_or(0);
    }
    return result;
  }

 private:
  void find_unneeded_files() {
    const iceberg::TableMetadata& metadata = *table_.metadata;
    const std::set<iceberg::SnapshotId> expired(std::from_range, result_.snapshots);
    std::vector<const iceberg::Snapshot*> kept;
    std::vector<const iceberg::Snapshot*> gone;
    for (const iceberg::Snapshot& snapshot : metadata.snapshots) {
      (expired.contains(snapshot.id) ? gone : kept).push_back(&snapshot);
    }

    std::vector<ReachedFile> kept_metadata;
    const auto kept_manifests =
        kept_walk_.to_manifests(metadata, kept, [&](const ReachedFile& file) { kept_metadata.push_back(file); });
    Walk(kept_walk_).through_snapshots(metadata, gone, [&](const ReachedFile& file) {
      unneeded_.try_emplace(paths_.of_file(file.location), file.role, file.location, file.size_bytes);
    });
    for (const ReachedFile& file : kept_metadata) spare(file);
    kept_walk_.through_manifests(metadata, kept_manifests, [&](const ReachedFile& file) { spare(file); });

    for (auto& [path, file] : unneeded_) {
      if (!file.size_bytes) file.size_bytes = run_.lake.storage.stat(file.location).value_or(io::FileInfo()).size_bytes;
    }
  }

  void spare(const ReachedFile& file) { unneeded_.erase(paths_.of_file(file.location)); }

  void spare_others_files() {
    if (unneeded_.empty()) return;
    const TableFolders folders(*table_.metadata);
    OthersClaims claims = others_.claims_on(table_);
    std::erase_if(unneeded_, [&](const auto& entry) {
      if (folders.hold(entry.first) && !claims.files.contains(entry.first)) return false;
      result_.kept_files.push_back(entry.second.location);
      return true;
    });
    result_.notes = std::move(claims.notes);
  }

  const observe::RunContext& run_;
  catalog::Table table_;
  OtherTables& others_;
  Walk kept_walk_{run_.lake.storage, run_.executor};  // has met what the remaining snapshots need
  RealPaths paths_;
  std::map<std::string, ReachedFile> unneeded_;  // by real path
  ExpiryResult result_;
};

}  // namespace

ExpiryResult expire(const observe::RunContext& run, const catalog::TableName& name, const ExpiryRequest& request,
                    OtherTables* others) {
  OtherTables unshared(run);
  std::optional<ExpiryAttempt> attempt;
  bool is_beyond_doubt = true;
  table::replan_on_conflict(run.lake, [&] {
    attempt.emplace(run, name, request, others != nullptr ? *others : unshared);
    if (!request.is_dry_run && attempt->changes_the_table()) is_beyond_doubt = attempt->commit_beyond_doubt();
  });
  if (request.is_dry_run || attempt->result().files.empty()) return attempt->result();

  try {
    if (!is_beyond_doubt) throw Error(ErrorKind::kIo, "the catalog left a call unanswered, so no file was removed");
    attempt->spare_what_is_needed_now();
    attempt->remove_files();
  } catch (const Error& error) {
    throw Error(ErrorKind::kIo, std::format("the old snapshots of {} have expired, but {}", name.full(), error.what()),
                kFilesRemainHint);
  }
  return attempt->result();
}

}  // namespace tarn::maintain
