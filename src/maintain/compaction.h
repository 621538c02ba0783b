#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/units.h"
#include "observe/run_context.h"

namespace tarn::maintain {

enum class Effort {
  /// What a run does: small files only once many of a like size have gathered, so that a row is seldom rewritten.
  kRoutine,
  /// What `tarn maintain` does: also files of an earlier layout, and cold ones.
  kThorough,
};

struct CompactionRequest {
  Effort effort = Effort::kThorough;
  /// For bronze. Rows keep their order of arrival and their side of this sequence number, up to which silver has
  /// merged.
  std::optional<int64_t> merged_sequence_number;
  // In place of the table's properties.
  std::vector<std::string> z_order;
  std::optional<int64_t> target_file_size_bytes;
  int64_t least_part_bytes = kGiB;  // more than this is committed in parts
  bool is_dry_run = false;
};

/// In a dry run only what would be removed is known.
struct CompactionResult {
  int64_t removed_data_files = 0;
  int64_t removed_delete_files = 0;
  int64_t removed_bytes = 0;
  int64_t added_data_files = 0;
  int64_t added_delete_files = 0;
  int64_t added_bytes = 0;
  int64_t rewritten_manifests = 0;
  int commits = 0;
  std::vector<std::string> notes;  // what was left alone, and why
};

/// Rewrites what is worth it in `main` of any table, in commits that change no row. Deletes that another writer
/// commits meanwhile are carried over to the new files. Throws kUnsupported for a table that tarn cannot write.
CompactionResult compact(const observe::RunContext& run, const catalog::TableName& name,
                         const CompactionRequest& request);

}  // namespace tarn::maintain
