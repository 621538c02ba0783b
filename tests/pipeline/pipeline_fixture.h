#pragma once

#include <arrow/record_batch.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <format>
#include <string>
#include <vector>

#include "base/text.h"
#include "iceberg/row_lineage.h"
#include "pipeline/run.h"
#include "support/test_lake.h"
#include "table/table_reader.h"

namespace tarn::test {

/// A Debezium message from Postgres. `row` is the JSON of the row: the new one, or for a delete the old one.
inline std::string postgres_event(char op, int64_t lsn, const std::string& row, int64_t millis = 1714557600000) {
  return std::format(R"({{"before":{},"after":{},"source":{{"lsn":{},"ts_ms":{}}},"op":"{}"}})"
                     "\n",
                     op == 'd' ? row : "null", op == 'd' || op == 't' ? "null" : row, lsn, millis, op);
}

/// A project with one table, `orders`, that reads Debezium files from landing/ into a lake whose calls can fail.
struct OrdersProject : TestLake {
  explicit OrdersProject(const std::string& table_keys = "key: [id]\n") {
    folder.write("tarn.yml", "name: test\ndefaults: {max_rejected: 100%}\n");
    folder.write("tables/orders.yml", "source: {path: landing, format: debezium}\n" + table_keys);
    config = project::load_project(folder.path(), std::nullopt);
  }

  /// Files are named in the order they land.
  void land(const std::string& lines) { folder.write(std::format("landing/{:05}.json", ++files_landed), lines); }

  observe::RunReport run(const pipeline::RunScope& scope = {}) {
    return pipeline::run_pipeline(config, lake, scope, executor, observer, http);
  }

  /// The errors of a run's steps, so that a failed expectation shows them.
  std::string errors_of_run(const pipeline::RunScope& scope = {}) {
    std::string errors;
    for (const observe::StepReport& step : run(scope).steps) errors += step.error ? step.error->what() : "";
    return errors;
  }

  /// These columns of each row, with spaces between them, sorted. None if there is no such table.
  std::vector<std::string> rows(const catalog::TableName& name, const std::vector<std::string>& columns) {
    const auto table = open_catalog(real_storage)->load(name);
    if (!table) return {};
    std::vector<std::string> texts = rows_at(*table->metadata, table->metadata->head(), columns);
    std::ranges::sort(texts);
    return texts;
  }

  /// Likewise for one snapshot, in its files' order.
  std::vector<std::string> rows_at(const iceberg::TableMetadata& metadata, const iceberg::Snapshot* snapshot,
                                   const std::vector<std::string>& columns) {
    std::vector<std::string> texts;
    const iceberg::Schema schema = iceberg::with_lineage(metadata.schema());
    iceberg::Schema projection;
    for (const std::string& column : columns) {
      const iceberg::Field* field = schema.find(column);
      projection.fields.push_back(field != nullptr ? *field : absent_column(column));
    }
    const auto plan = iceberg::plan_scan(real_storage, metadata, {.snapshot = snapshot});
    table::read_rows(real_storage, metadata, plan, projection, [&](const table::Batch& batch) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        std::vector<std::string> cells;
        for (int i = 0; i < batch->num_columns(); ++i) {
          cells.push_back(iceberg::format_value(projection.fields[i].type, table::value_at(*batch->column(i), row)));
        }
        texts.push_back(join(cells, " "));
      }
    });
    return texts;
  }

  std::vector<std::string> bronze() { return rows({"bronze", "orders"}, {"_op", "id", "v"}); }
  std::vector<std::string> silver() { return rows({"silver", "orders"}, {"id", "v"}); }
  std::vector<std::string> quarantine() { return rows({"quarantine", "orders"}, {"source", "line"}); }

  project::Project config;
  ThreadExecutor executor{2};
  observe::RunObserver observer;
  io::CurlHttp http;
  int files_landed = 0;

 private:
  static iceberg::Field absent_column(const std::string& name) {
    return {.id = iceberg::FieldId{9999}, .name = name, .type = {.kind = iceberg::TypeKind::kString}};
  }
};

}  // namespace tarn::test
