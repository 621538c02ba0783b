#include <algorithm>
#include <format>
#include <stop_token>

#include "access/scan_estimate.h"
#include "api/reads.h"
#include "api/watchdog.h"
#include "base/sql_text.h"
#include "base/text.h"
#include "pipeline/table_changes.h"
#include "project/table_names.h"

// The routes that give a table's rows, or figures from them.
namespace tarn::api {
namespace {

constexpr int kShownRows = 50;
constexpr int kProfiledRows = 100'000;

std::string profile_sql(const iceberg::Field& column) {
  const std::string name = quote_identifier(column.name);
  const bool is_ordered =
      column.type.kind != iceberg::TypeKind::kUnknown && column.type.kind < iceberg::TypeKind::kFixed;
  const auto bound = [&](std::string_view function) {
    return cell_sql(is_ordered ? std::format("{}({})", function, name) : "NULL");
  };
  return std::format(
      R"(struct_pack(name := {0}, "nulls" := count(*) - count({1}), "distinct" := count(DISTINCT hash({1}::VARCHAR)) )"
      R"(FILTER ({1} IS NOT NULL), min := {2}, max := {3}))",
      quote_literal(column.name), name, bound("min"), bound("max"));
}

Json diff_grid(sql::TableDiff& diff, sql::DiffRows kind) {
  std::vector<std::string> columns;
  Json rows = Json::array();
  for (const Json& object : Json::parse(diff.sample_as_text(kind, kShownRows))) {
    Json cells = Json::array();
    for (const auto& [name, cell] : object.items()) {
      if (rows.empty()) columns.push_back(name);
      cells.push_back(cell);
    }
    rows.push_back(std::move(cells));
  }
  return grid_json(columns, std::move(rows));
}

Json diff_json(sql::Engine& engine, const sql::DiffRequest& request) {
  sql::TableDiff diff(engine, request);
  Json reply = pipeline::diff_summary_json(diff);
  for (const char* end : {"from", "to"}) {
    if (!reply.at(end).is_null()) reply[end] = reply.at(end).dump();
  }
  reply["added_rows"] = diff_grid(diff, sql::DiffRows::kAdded);
  reply["removed_rows"] = diff_grid(diff, sql::DiffRows::kRemoved);
  reply["changed_cells"] = diff_grid(diff, sql::DiffRows::kChangedCells);
  return reply;
}

/// Whether the policy hides the column that a rejection blames, in any layer of its table.
bool is_hidden_column(Sight& sight, const Seen& quarantine, const std::string& path) {
  return std::ranges::any_of(quarantine.subject.family(), [&](const catalog::TableName& layer) {
    const Seen* seen = sight.find(layer.full());
    const iceberg::Schema* schema = seen != nullptr ? seen->subject.schema() : nullptr;
    const iceberg::Field* column = schema != nullptr ? schema->find(path.substr(0, path.find('.'))) : nullptr;
    return column != nullptr && seen->hides(*column);
  });
}

}  // namespace

Json read_sample(Sight& sight) {
  const Seen& seen = sight.asked();
  std::vector<std::string> names;
  std::vector<std::string> cells;
  std::vector<std::string> profiles;
  for (const iceberg::Field& column : seen.columns()) {
    names.push_back(column.name);
    cells.push_back(cell_sql(quote_identifier(column.name)));
    profiles.push_back(profile_sql(column));
  }
  Json rows = Json::array();
  if (names.empty()) return {{"sample", grid_json(names, rows)}, {"profiled_rows", 0}, {"profiles", Json::array()}};
  for (const Json& row : sight.query(
           std::format("SELECT [{}] AS cells FROM {} LIMIT {}", join(cells, ", "), seen.sql_name(), kShownRows)))
    rows.push_back(row.at("cells"));
  Json reply = sight
                   .query(std::format("SELECT count(*) AS profiled_rows, [{}] AS profiles FROM (FROM {} LIMIT {})",
                                      join(profiles, ", "), seen.sql_name(), kProfiledRows))
                   .at(0);
  reply["sample"] = grid_json(names, std::move(rows));
  return reply;
}

Json read_diff(Sight& sight) {
  const Seen& seen = sight.asked();
  const auto slot = sight.admit_whole_read(seen);
  const auto version = [&](std::string_view parameter) {
    const std::string text = sight.call.parameter(parameter);
    return text.empty() ? std::nullopt : std::optional(text);
  };
  const sql::DiffRequest request =
      pipeline::diff_request(sight.project, seen.table, version("from"), version("to"), {});
  const table::Lake lake = sight.lake();
  sql::Engine engine(lake.storage, &lake.catalog,
                     {.database_name = sight.project.name,
                      .memory_limit_bytes = seen.decision.role->max_memory_bytes,
                      .pinned_tables = {request.table}});
  const Watchdog watchdog(sight.call, seen.decision.role->max_time);
  const std::stop_callback interruption(watchdog.token(), [&] { engine.interrupt(); });
  try {
    return diff_json(engine, request);
  } catch (const Error&) {
    watchdog.throw_if_stopped();
    throw;
  }
}

Json read_quarantine(Sight& sight) {
  const Seen& asked = sight.asked();
  const catalog::TableName& root = asked.subject.root();
  const Seen* seen = root.space == project::kSilver ? sight.find(project::quarantine_table(root.name).full()) : nullptr;
  if (seen == nullptr) {
    throw Error(ErrorKind::kNotFound, std::format("{} has no quarantine that you may read", asked.name()),
                "a source table has one from its first rejected row on");
  }
  const auto cell = [&](const std::string& column) { return cell_sql(seen->has_column(column) ? column : "NULL"); };
  const std::vector<std::string> shown = {"source", "line", "reason", "payload", "_run_id"};
  std::vector<std::string> cells;
  cells.reserve(shown.size());
  for (const std::string& column : shown) cells.push_back(cell(column));
  constexpr std::string_view kValues = R"("([^"\\]|\\.)*"|-?\b[0-9][0-9.]*)";
  const Json found = sight.query(std::format(
      "SELECT min(why) AS reason, blamed AS \"column\", count(*) AS \"rows\", "
      "min_by(cells, (cells[1], try_cast(cells[2] AS BIGINT)), 5) AS examples, "
      "(sum(count(*)) OVER ())::BIGINT AS total FROM (SELECT {} AS why, {} AS blamed, [{}] AS cells FROM {}) "
      "GROUP BY blamed, regexp_replace(why, {}, '', 'g') ORDER BY 3 DESC, 1, 2 LIMIT 50",
      cell("reason"), cell("column_name"), join(cells, ", "), seen->sql_name(), quote_literal(kValues)));
  Json groups = Json::array();
  for (Json group : found) {
    Json& column = group.at("column");
    if (column.is_string() && is_hidden_column(sight, *seen, column.get<std::string>())) column = nullptr;
    group["examples"] = grid_json(shown, group.at("examples"));
    group.erase("total");
    groups.push_back(std::move(group));
  }
  return {{"table", seen->name()}, {"rows", found.empty() ? Json(0) : found.at(0).at("total")}, {"groups", groups}};
}

Json read_estimate(Sight& sight) {
  const access::ScanEstimate estimate =
      access::estimate_scan(sight.host.keeper(), sight.session(), sight.call.parameter("sql"));
  return {{"bytes", estimate.bytes ? Json(*estimate.bytes) : Json()},
          {"cost", estimate.bytes ? Json(sight.project.policy.cost_of(*estimate.bytes)) : Json()},
          {"tables", estimate.tables}};
}

}  // namespace tarn::api
