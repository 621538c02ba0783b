#include "model/row_replacement.h"

#include <utility>
#include <vector>

#include "table/delete_writer.h"
#include "table/deleted_rows.h"
#include "table/table_reader.h"

namespace tarn::model {
namespace {

/// In v3, a row that only moves to another file keeps its id.
table::Lineage lineage_for(const iceberg::TableMetadata& metadata, project::WriteMode mode) {
  return metadata.format_version >= 3 && mode == project::WriteMode::kCopyOnWrite ? table::Lineage::kStored
                                                                                  : table::Lineage::kInherited;
}

}  // namespace

RowReplacement::RowReplacement(const observe::RunContext& run, table::TableDraft& draft, project::WriteMode mode)
    : lake_(run.lake),
      draft_(draft),
      mode_(mode),
      writer_(lake_.storage, lake_.ids, draft.metadata(), run.project.memory_limit_bytes / 4,
              lineage_for(draft.metadata(), mode)) {}

void RowReplacement::add(const table::Batch& batch) { writer_.write(table::conform(batch, writer_.schema())); }

void RowReplacement::finish(const std::map<std::string, iceberg::RowSet>& old_rows) {
  const iceberg::TableMetadata& metadata = draft_.metadata();
  const iceberg::ScanPlan plan =
      iceberg::plan_scan(lake_.storage, metadata, {.snapshot = old_rows.empty() ? nullptr : metadata.head()});
  table::DeletedRows deleted_rows(lake_.storage, metadata);
  std::vector<table::RowsToDelete> deletes;
  for (const iceberg::ScanFile& file : plan.files) {
    const auto old = old_rows.find(file.data.file.path);
    if (old == old_rows.end()) continue;
    const iceberg::RowSet gone = old->second | deleted_rows.of(file);
    if (std::cmp_less(gone.cardinality(), file.data.file.record_count)) {
      if (mode_ == project::WriteMode::kMergeOnRead) {
        deletes.push_back({&file, old->second});
        continue;
      }
      table::FileReader reader(lake_.storage, metadata, file.data);
      table::read_live_rows(reader, gone, writer_.schema(), [&](const table::Batch& kept) { writer_.write(kept); });
    }
    draft_.remove_file(file.data.file.path);
  }
  if (!deletes.empty()) draft_.add_files(table::write_deletes(lake_.storage, lake_.ids, metadata, deletes));
  draft_.add_files(writer_.finish());
  draft_.require_rows_unchanged();
}

}  // namespace tarn::model
