#include "table/commit_conflicts.h"

#include <algorithm>
#include <format>
#include <string_view>
#include <tuple>

#include "base/error.h"
#include "table/erasure_fence.h"
#include "table/rewrites.h"

namespace tarn::table {
namespace {

std::optional<iceberg::SnapshotId> head_id(const iceberg::TableMetadata& metadata, std::string_view ref_name) {
  return find_ref(metadata, ref_name).transform([](const iceberg::SnapshotRef& ref) { return ref.snapshot_id; });
}

/// The checks on a table that both exists and existed.
struct ConflictChecks {
  const TableDraft& draft;
  const iceberg::TableMetadata& base;
  const iceberg::TableMetadata& now;

  bool replaced() const { return base.uuid != now.uuid; }

  bool progress_moved() const {
    const auto moved_on = [&](std::string_view branch) {
      return progress_at(base, parent_on(base, branch)) != progress_at(now, parent_on(now, branch));
    };
    return draft.changes().progress && (moved_on(iceberg::kMainBranch) || moved_on(draft.changes().branch));
  }

  bool rows_changed() const {
    const auto changed_on = [&](std::string_view branch) { return moved(branch) && !may_follow_rewrites(branch); };
    return draft.changes().depends_on_rows && (changed_on(iceberg::kMainBranch) || changed_on(draft.changes().branch));
  }

  /// Whether only rewrites came between, and the snapshot writer can tell if they took a file that the draft needs.
  bool may_follow_rewrites(std::string_view branch) const {
    const iceberg::FileChanges& files = draft.changes().files;
    const bool adds_deletes = std::ranges::any_of(
        files.added, [](const iceberg::DataFile& file) { return file.content != iceberg::FileContent::kData; });
    const iceberg::Snapshot* from = base.head(branch);
    const iceberg::Snapshot* to = now.head(branch);
    if (files.keeps_rows || !files.successors.empty() || (adds_deletes && files.deleted_from.empty()) ||
        from == nullptr || to == nullptr) {
      return false;
    }
    // An equality delete may have become part of a vector, which the draft's would replace.
    const auto between = snapshots_after(now, from->id, *to);
    return between && std::ranges::all_of(*between, [](const iceberg::Snapshot* snapshot) {
             return is_rewrite(*snapshot) && snapshot->summary_count("removed-equality-delete-files").value_or(0) == 0;
           });
  }

  /// Deletes and rewrites are written for one version: v3 takes no position delete files.
  bool upgraded() const {
    return draft.changes().depends_on_rows && now.format_version > draft.metadata().format_version;
  }

  bool reshaped() const {
    // The counts matter because the draft's files name the ids that its new spec and order are to get.
    const auto shape = [](const iceberg::TableMetadata& metadata) {
      return std::tuple(metadata.current_schema_id, metadata.last_column_id, metadata.default_spec_id,
                        metadata.last_partition_id, metadata.specs.size(), metadata.default_sort_order_id,
                        metadata.sort_orders.size());
    };
    return draft.changes().reshapes && shape(base) != shape(now);
  }

  bool ref_moved() const {
    return std::ranges::any_of(draft.changes().refs, [&](const std::string& name) { return moved(name); });
  }

  bool ref_target_expired() const {
    return std::ranges::any_of(draft.changes().refs, [&](const std::string& name) {
      const auto target = head_id(draft.metadata(), name);
      return target && now.snapshot(*target) == nullptr;
    });
  }

  /// A ref that is new, or that went back or sideways, may need snapshots that the draft removes.
  bool needs_expired_snapshots() const {
    return !draft.changes().expired.empty() && !std::ranges::all_of(now.refs, [&](const auto& named) {
      auto before = find_ref(base, named.first);
      if (!before) return false;
      const iceberg::Snapshot* at = now.snapshot(named.second.snapshot_id);
      while (at != nullptr && at->id != before->snapshot_id && base.snapshot(at->id) == nullptr)
        at = now.parent_of(*at);
      const bool went_forward = at != nullptr && at->id == before->snapshot_id;
      before->snapshot_id = named.second.snapshot_id;
      return went_forward && before == named.second;
    });
  }

  bool moved(std::string_view ref_name) const { return head_id(base, ref_name) != head_id(now, ref_name); }
};

/// What the other writer did, if it conflicts.
std::optional<std::string_view> find_conflict(const TableDraft& draft, const std::optional<catalog::Table>& current) {
  if (!draft.base()) return current ? std::optional("created the table") : std::nullopt;
  if (!current) return "dropped the table";
  const ConflictChecks checks{draft, *draft.base()->metadata, *current->metadata};
  if (checks.replaced()) return "replaced the table";
  if (has_erasure_between(checks.base, checks.now)) return "erased a subject from it";
  if (checks.progress_moved()) return "moved its progress";
  if (checks.rows_changed()) return "changed its rows";
  if (checks.upgraded()) return "upgraded its format";
  if (checks.reshaped()) return "changed its schema or layout";
  if (checks.ref_moved()) return "moved the same branch or tag";
  if (checks.ref_target_expired()) return "expired the snapshot that a branch or tag was to name";
  if (checks.needs_expired_snapshots()) return "changed its branches or tags";
  return std::nullopt;
}

}  // namespace

void check_conflicts(const TableDraft& draft, const std::optional<catalog::Table>& current) {
  if (const auto conflict = find_conflict(draft, current)) {
    throw Error(ErrorKind::kConflict, std::format("{}: another writer {} meanwhile", draft.name().full(), *conflict),
                "this commit changed nothing; run again");
  }
}

std::vector<iceberg::TableRequirement> requirements_for(const TableDraft& draft,
                                                        const std::optional<catalog::Table>& current) {
  if (!current) return {iceberg::AssertCreate{}};
  const iceberg::TableMetadata& now = *current->metadata;
  std::vector<iceberg::TableRequirement> requirements = {
      iceberg::AssertTableUuid{now.uuid},
      iceberg::AssertCurrentSchemaId{now.current_schema_id},
      iceberg::AssertLastAssignedFieldId{now.last_column_id},
      iceberg::AssertDefaultSpecId{now.default_spec_id},
      iceberg::AssertLastAssignedPartitionId{now.last_partition_id},
      iceberg::AssertDefaultSortOrderId{now.default_sort_order_id},
  };
  std::set<std::string> refs = draft.changes().refs;
  refs.insert({std::string(iceberg::kMainBranch), draft.changes().branch});
  for (const std::string& name : refs) {
    requirements.emplace_back(iceberg::AssertRefSnapshotId{name, head_id(now, name)});
  }
  if (!draft.changes().expired.empty()) requirements.emplace_back(iceberg::AssertRefs{now.refs});
  return requirements;
}

}  // namespace tarn::table
