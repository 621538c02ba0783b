#pragma once

#include <algorithm>
#include <map>

#include "maintain/compaction.h"
#include "support/test_lake.h"
#include "table/delete_writer.h"
#include "table/deleted_rows.h"
#include "table/files_fixture.h"

namespace tarn::maintain {

/// A lake with one table of real rows: `id`, and `a` and `b`, which follow from it.
struct CompactionScene : test::TestLake {
  using Ids = std::vector<int64_t>;

  explicit CompactionScene(table::TableDefinition definition = {}) {
    definition.columns = table::schema_from("id: long, a: long, b: long").fields;
    definition.properties.emplace("write.merge.mode", "merge-on-read");
    land({name, location_of(name), definition, ids});
  }

  static int64_t a_of(int64_t id) { return id * 7919 % 1000; }
  static int64_t b_of(int64_t id) { return id * 104729 % 1009; }
  static Ids range(int64_t first, int64_t count) {
    Ids numbers(count);
    std::ranges::iota(numbers, first);
    return numbers;
  }

  catalog::Table current() { return load(name.full()); }
  table::TableDraft draft() { return table::TableDraft(current()); }
  void land(table::TableDraft one) { table::commit(lake, {std::move(one)}); }

  std::vector<iceberg::DataFile> write(const iceberg::TableMetadata& metadata, const Ids& rows) {
    arrow::ArrayVector columns;
    for (const auto cell : {+[](int64_t id) { return id; }, &a_of, &b_of}) {
      Ids cells = rows;
      std::ranges::transform(cells, cells.begin(), cell);
      columns.push_back(std::make_shared<arrow::Int64Array>(rows.size(), arrow::Buffer::FromVector(std::move(cells))));
    }
    table::DataWriter writer(real_storage, ids, metadata);
    writer.write(arrow::RecordBatch::Make(table::to_arrow(metadata.schema()), std::ssize(rows), columns));
    return writer.finish();
  }

  void append(const Ids& rows) {
    table::TableDraft next = draft();
    next.add_files(write(next.metadata(), rows));
    land(std::move(next));
  }

  /// Ids from 0, a commit for each file.
  void append_files(int count, int64_t rows) {
    for (int file = 0; file < count; ++file) append(range(file * rows, rows));
  }

  iceberg::ScanPlan plan() {
    const auto metadata = current().metadata;
    return iceberg::plan_scan(real_storage, *metadata, {.snapshot = metadata->head()});
  }

  Ids column_of(const iceberg::ScanPlan& files, const iceberg::Field& column) {
    Ids values;
    table::read_rows(real_storage, *current().metadata, files, {.fields = {column}}, [&](const table::Batch& batch) {
      values.append_range(std::span(batch->column(0)->data()->GetValues<int64_t>(1), batch->num_rows()));
    });
    return values;
  }
  Ids column_of(const iceberg::ScanPlan& files, std::string_view column = "id") {
    return column_of(files, *current().metadata->schema().find(column));
  }

  Ids in_order() { return column_of(plan()); }
  Ids sorted() {
    Ids values = in_order();
    std::ranges::sort(values);
    return values;
  }

  /// As a merge does it: by position, or by removing a file that has no other rows.
  table::TableDraft deleting(const Ids& doomed) {
    table::TableDraft next = draft();
    const iceberg::ScanPlan files = plan();
    std::vector<table::RowsToDelete> deletes;
    for (const iceberg::ScanFile& file : files.files) {
      const Ids stored = column_of({.files = {{.data = file.data}}});
      iceberg::RowSet rows;
      for (size_t row = 0; row < stored.size(); ++row) {
        if (std::ranges::contains(doomed, stored[row])) rows.add(uint64_t{row});
      }
      if (rows.cardinality() == stored.size()) {
        next.remove_file(file.data.file.path);
      } else if (!rows.isEmpty()) {
        next.note_deletes_from(file.data.file.path);
        deletes.push_back({&file, rows});
      }
    }
    next.add_files(table::write_deletes(real_storage, ids, next.metadata(), deletes));
    return next;
  }
  void remove(const Ids& doomed) { land(deleting(doomed)); }

  /// As another engine would.
  void remove_equal(const Ids& doomed) {
    table::TableDraft next = draft();
    auto files = write(next.metadata(), doomed);
    for (iceberg::DataFile& file : files) {
      file.content = iceberg::FileContent::kEqualityDeletes;
      file.equality_ids = {iceberg::FieldId{1}};
    }
    next.add_files(std::move(files));
    land(std::move(next));
  }

  int64_t total(const std::string& noun) { return current().metadata->head()->summary_count("total-" + noun).value(); }

  observe::RunContext context() {
    return {.project = project, .lake = lake, .executor = executor, .observer = observer, .run_id = "run"};
  }
  CompactionResult compact_table(const CompactionRequest& request = {}) { return compact(context(), name, request); }

  /// Data and delete files in the folder that no snapshot has.
  std::set<std::string> strays() {
    std::set<std::string> found = files();
    std::erase_if(found, [](const std::string& location) { return !location.contains("/data/"); });
    const auto metadata = current().metadata;
    for (const iceberg::Snapshot& snapshot : metadata->snapshots) {
      for (const auto& manifest : iceberg::read_manifest_list(real_storage, *metadata, snapshot)) {
        for (const auto& entry : iceberg::read_manifest(real_storage, *metadata, manifest))
          found.erase(entry.file.path);
      }
    }
    return found;
  }

  static Ids without(Ids all, const Ids& gone) {
    std::erase_if(all, [&](int64_t id) { return std::ranges::contains(gone, id); });
    return all;
  }

  catalog::TableName name{"other", "t"};
  project::Project project;
  ThreadExecutor executor{2};
  observe::RunObserver observer;
};

}  // namespace tarn::maintain
