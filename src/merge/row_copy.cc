#include "merge/row_copy.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <optional>
#include <ranges>
#include <set>

#include "iceberg/row_lineage.h"
#include "project/added_columns.h"
#include "table/data_writer.h"
#include "table/delete_writer.h"
#include "table/transplant.h"

namespace tarn::merge {
namespace {

struct CopySlice {
  const RowSelection* selection;
  FileSlice slice;
  int64_t rows;  // about: a row group may reach past its slice
};

/// Fewer rows are worth neither a task nor a file of their own.
constexpr int64_t kLeastTaskRows = 50'000;

using FileOfSelection = std::pair<const RowSelection*, size_t>;

std::optional<iceberg::DataFile> transplant(const observe::RunContext& run, const RowSelection& selection, size_t file,
                                            const iceberg::TableMetadata& target) {
  using namespace project;
  const FileSet& files = selection.files;
  table::MadeColumns validity;
  std::optional<PatchedRows::Reader> patcher;
  if (selection.patches != nullptr) {
    patcher.emplace(*selection.patches, /*has_lineage=*/false);
    validity.names = {std::string(kValidFromColumn), std::string(kValidToColumn), std::string(kIsCurrentColumn)};
    validity.fill = [&](const table::Batch& nulls, int64_t first_row, const auto& write) {
      const std::vector offsets(std::from_range, std::views::iota(0U, static_cast<uint32_t>(nulls->num_rows())));
      patcher->apply(nulls, files.first_ordinal(file) + first_row, offsets, write);
    };
  }
  return table::transplant_file(run.lake.storage, run.lake.ids, files.metadata(), files.file(file), target, validity);
}

/// Takes over the large files whose rows are all selected, as in a first load, and gives the ones it could.
std::set<FileOfSelection> transplant_whole_files(const observe::RunContext& run,
                                                 const std::vector<RowSelection>& selections, table::TableDraft& draft,
                                                 table::WrittenFiles& written) {
  std::vector<FileOfSelection> whole;
  for (const RowSelection& selection : selections) {
    const auto& [files, marks, patches] = selection;
    if (patches != nullptr && !patches->has_only_times()) continue;
    for (size_t file = 0; file < files.file_count(); ++file) {
      const int64_t rows = marks.count(files.first_ordinal(file), files.first_ordinal(file + 1));
      if (rows >= kLeastTaskRows && rows == files.file(file).record_count) whole.emplace_back(&selection, file);
    }
  }
  auto results = run.executor.map(whole, [&](const FileOfSelection& task) {
    auto file = transplant(run, *task.first, task.second, draft.metadata());
    if (!file) return std::vector<iceberg::DataFile>();
    run.observer.advanced(file->record_count);
    return written.track({std::move(*file)});
  });
  std::set<FileOfSelection> done;
  for (size_t task = 0; task < whole.size(); ++task) {
    if (results[task].empty()) continue;
    done.insert(whole[task]);
    draft.add_files(std::move(results[task]));
  }
  return done;
}

/// As few tasks as keep the threads busy, since each writes files of its own.
std::vector<std::vector<CopySlice>> share_copies(const std::vector<RowSelection>& selections,
                                                 const std::set<FileOfSelection>& done, int parallelism) {
  std::vector<CopySlice> slices;
  int64_t total_rows = 0;
  for (const RowSelection& selection : selections) {
    for (size_t file = 0; file < selection.files.file_count(); ++file) {
      if (done.contains({&selection, file})) continue;
      const int64_t first = selection.files.first_ordinal(file);
      if (selection.marks.count(first, selection.files.first_ordinal(file + 1)) == 0) continue;
      for (const FileSlice& slice : selection.files.slices_of(file)) {
        slices.push_back({&selection, slice, selection.marks.count(first + slice.begin_row, first + slice.end_row)});
        total_rows += slices.back().rows;
      }
    }
  }
  const int64_t task_count = std::clamp<int64_t>(total_rows / kLeastTaskRows, 1, parallelism);
  std::vector<std::vector<CopySlice>> tasks(task_count);
  int64_t rows_before = 0;
  for (const CopySlice& slice : slices) {
    tasks[(rows_before + slice.rows / 2) * task_count / (total_rows + 1)].push_back(slice);
    rows_before += slice.rows;
  }
  std::erase_if(tasks, [](const auto& task) { return task.empty(); });
  return tasks;
}

bool only_moves(const RowSelection& selection, const iceberg::TableMetadata& target) {
  return selection.patches == nullptr && selection.files.metadata().uuid == target.uuid;
}

table::Lineage lineage_of(const std::vector<CopySlice>& task, const iceberg::TableMetadata& target) {
  const auto may_keep_ids = [&](const CopySlice& copy) {
    return copy.selection->patches != nullptr || only_moves(*copy.selection, target);
  };
  return target.format_version >= 3 && std::ranges::any_of(task, may_keep_ids) ? table::Lineage::kStored
                                                                               : table::Lineage::kInherited;
}

void copy_slice(const CopySlice& copy, const iceberg::TableMetadata& target, table::DataWriter& writer,
                observe::RunObserver& observer) {
  const auto& [files, marks, patches] = *copy.selection;
  const iceberg::Schema& form = writer.schema();
  const iceberg::Schema projection = files.columns_like(only_moves(*copy.selection, target) ? form : target.schema());
  std::optional<PatchedRows::Reader> patcher;
  if (patches != nullptr) patcher.emplace(*patches, form.find(iceberg::kRowIdFieldId) != nullptr);
  std::vector<uint32_t> chosen;
  files.for_each_row_group(copy.slice, [&](table::FileReader& file, size_t index) {
    const table::RowGroup& group = file.row_groups()[index];
    const int64_t begin = files.first_ordinal(copy.slice.file) + group.first_row;
    const auto copy_batch = [&](const table::Batch& as_stored, std::span<const uint32_t> rows) {
      const table::Batch batch = table::conform(as_stored, form);
      if (patcher) {
        patcher->apply(batch, begin, rows, [&](const table::Batch& patched) { writer.write(patched); });
      } else {
        writer.write(batch);
      }
      observer.advanced(std::ssize(rows));
    };
    chosen.clear();
    marks.for_each(begin, begin + group.rows, [&](int64_t row) { chosen.push_back(row - begin); });
    files.read_rows(copy.slice.file, file, index, projection, chosen, copy_batch);
  });
}

}  // namespace

void copy_rows(const observe::RunContext& run, const std::vector<RowSelection>& selections, table::TableDraft& draft,
               table::WrittenFiles& written) {
  int64_t rows = 0;
  for (const RowSelection& selection : selections) rows += selection.marks.count();
  if (rows == 0) return;
  if (draft.name().space == project::kSilver) run.observer.phase_started(draft.name().full(), "writing", rows);

  const auto done = transplant_whole_files(run, selections, draft, written);
  const iceberg::TableMetadata& metadata = draft.metadata();
  auto results = run.executor.map(share_copies(selections, done, run.executor.parallelism()), [&](const auto& task) {
    table::DataWriter writer(run.lake.storage, run.lake.ids, metadata, run.writer_memory_bytes(),
                             lineage_of(task, metadata));
    for (const CopySlice& copy : task) copy_slice(copy, metadata, writer, run.observer);
    return written.track(writer.finish());
  });
  for (auto& files : results) draft.add_files(std::move(files));
}

RowMarks remove_rows(const observe::RunContext& run, const RowSelection& removed, project::WriteMode mode,
                     table::TableDraft& draft, table::WrittenFiles& written) {
  const FileSet& files = removed.files;
  const RowMarks& marks = removed.marks;
  RowMarks survivors(mode == project::WriteMode::kCopyOnWrite ? files.rows() : 0);
  std::vector<table::RowsToDelete> deletes;
  for (size_t index = 0; index < files.file_count(); ++index) {
    const iceberg::DataFile& file = files.file(index);
    const int64_t begin = files.first_ordinal(index);
    const int64_t end = files.first_ordinal(index + 1);
    const int64_t going = marks.count(begin, end);
    if (going == 0) continue;

    const iceberg::RowSet gone = files.deleted_rows(index);
    if (going + static_cast<int64_t>(gone.cardinality()) == file.record_count) {
      draft.remove_file(file.path);
    } else if (mode == project::WriteMode::kCopyOnWrite) {
      draft.remove_file(file.path);
      for (int64_t row = begin; row < end; ++row) {
        if (!marks.is_marked(row) && !gone.contains(static_cast<uint64_t>(row - begin))) survivors.mark(row);
      }
    } else {
      draft.note_deletes_from(file.path);
      iceberg::RowSet& rows = deletes.emplace_back(&files.scan_file(index)).rows;
      marks.for_each(begin, end, [&](int64_t row) { rows.add(static_cast<uint64_t>(row - begin)); });
    }
  }
  if (!deletes.empty()) {
    draft.add_files(written.track(table::write_deletes(run.lake.storage, run.lake.ids, draft.metadata(), deletes)));
  }
  return survivors;
}

}  // namespace tarn::merge
