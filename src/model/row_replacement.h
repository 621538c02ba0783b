#pragma once

#include <map>
#include <string>

#include "iceberg/deletion_vector.h"
#include "observe/run_context.h"
#include "table/data_writer.h"
#include "table/table_draft.h"

namespace tarn::model {

/// Puts new rows in place of some of a table's, and touches no file that holds none of those.
class RowReplacement {
 public:
  /// `draft` has a base, whose schema and layout it keeps. The arguments must outlive this.
  RowReplacement(const observe::RunContext& run, table::TableDraft& draft, project::WriteMode mode);

  void add(const table::Batch& batch);

  /// Takes out the old rows, given by their files' paths, and gives the draft its files.
  void finish(const std::map<std::string, iceberg::RowSet>& old_rows);

 private:
  const table::Lake& lake_;
  table::TableDraft& draft_;
  project::WriteMode mode_;
  table::DataWriter writer_;
};

}  // namespace tarn::model
