#pragma once

#include <optional>
#include <span>

#include "maintain/dead_rows.h"
#include "maintain/group_rewrite.h"

namespace tarn::maintain {

/// One commit's worth of rewritten groups.
struct RewrittenPart {
  const catalog::Table& planned_on;
  std::span<const FileGroup> groups;
  std::span<const RewrittenGroup> outputs;  // for each group
  const Spill& origins;
  std::optional<Effort> tidies;  // delete files and manifests, beyond what the groups make necessary
};

/// Commits the part onto `main` as it is by then, and adds what that did to `result`. It owns the outputs' files.
/// Rows that have been deleted meanwhile are deleted from them. A group is given up if that would not be right, as
/// after a rollback or an erasure, or not worth it; the result is false then.
bool commit_part(const observe::RunContext& run, const RewrittenPart& part, DeadRows& dead_rows,
                 CompactionResult& result);

/// How many manifests a rewrite of them would save, if that is worth a commit of its own, and else 0.
int64_t manifests_to_save(io::Storage& storage, const iceberg::TableMetadata& metadata, Effort effort);

}  // namespace tarn::maintain
