#include "observe/lineage_log.h"

#include <utility>

namespace tarn::observe {
namespace {

nlohmann::ordered_json snapshot_id_of(const TableState& table) {
  if (table.snapshot == nullptr) return nullptr;
  return std::to_underlying(table.snapshot->id);
}

nlohmann::ordered_json edges_from(const catalog::TableName& input, const TableLineage& lineage) {
  using Json = nlohmann::ordered_json;
  auto edges = Json::array();
  const auto add = [&](const Json& column, std::span<const sql::ColumnInput> sources) {
    for (const sql::ColumnInput& source : sources) {
      if (source.table != input) continue;
      edges.push_back({{"column_name", column},
                       {"input_column", source.column},
                       {"input_field", source.field.empty() ? Json() : Json(source.field)},
                       {"kind", to_string(source.use)},
                       {"direct", is_direct(source.use)}});
    }
  };
  for (const ColumnLineage& column : lineage.columns) add(column.name, column.inputs);
  add(nullptr, lineage.row_inputs);
  return edges;
}

}  // namespace

OpsRows lineage_rows(const RunReport& report, std::span<const StepLineage> steps) {
  OpsRows added{"lineage",
                "struct<run_id: string, published_at: timestamptz, table_name: string, snapshot_id: long, "
                "input_table: string, input_path: string, input_snapshot_id: long, edges: list<struct<"
                "column_name: string, input_column: string, input_field: string, kind: string, direct: boolean>>>"};
  for (const StepLineage& step : steps) {
    for (const StepLineage::Output& output : step.outputs) {
      if (!output.is_published) continue;
      const nlohmann::ordered_json published = {{"run_id", report.run_id},
                                                {"published_at", step.finished_micros},
                                                {"table_name", output.table.name.full()},
                                                {"snapshot_id", snapshot_id_of(output.table)}};
      if (step.inputs.empty()) added.rows.push_back(published);
      for (const TableState& input : step.inputs) {
        nlohmann::ordered_json& row = added.rows.emplace_back(published);
        row[is_file(input.name) ? "input_path" : "input_table"] = display_name(input.name);
        row["input_snapshot_id"] = snapshot_id_of(input);
        if (output.lineage) row["edges"] = edges_from(input.name, *output.lineage);
      }
    }
  }
  return added;
}

}  // namespace tarn::observe
