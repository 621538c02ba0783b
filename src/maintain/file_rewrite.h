#pragma once

#include <span>

#include "observe/run_context.h"
#include "table/delete_writer.h"
#include "table/written_files.h"

namespace tarn::maintain {

/// Replaces each file of the draft's branch by one without these rows and without its deleted rows, or removes it if
/// none is left. The others keep their order, their data sequence number, their partition and their v3 row ids.
/// The branch is left with no equality delete, and no delete for a file that is gone. Call it once for a draft.
void rewrite_without(const observe::RunContext& run, std::span<const table::RowsToDelete> files,
                     table::TableDraft& draft, table::WrittenFiles& written);

}  // namespace tarn::maintain
