#pragma once

#include <vector>

#include "merge/change_survey.h"
#include "merge/file_set.h"
#include "merge/row_marks.h"
#include "observe/run_context.h"

namespace tarn::merge {

/// The events of some files of bronze that give the same silver, and the same history, as all of theirs.
struct LastingEvents {
  RowMarks kept;
  /// History would need every row of every full extract for as long as their truncates stay. So those go, and each of
  /// these rows, which the next of `truncates` has removed, stands for a delete of its key there.
  RowMarks ended;
  std::vector<Truncate> truncates;
};

/// `old` are the first files of bronze, and `later` all the others. The result holds with any part of `later`, since
/// that may yet be retracted. `bronze` is their table.
LastingEvents find_lasting_events(const observe::RunContext& run, const project::TableConfig& config,
                                  const table::TableDraft& bronze, const FileSet& old, const FileSet& later,
                                  bool keeps_history);

}  // namespace tarn::merge
