#include <algorithm>
#include <format>
#include <ranges>

#include "agent/bounded_query.h"
#include "agent/lineage_cone.h"
#include "agent/table_search.h"
#include "agent/tool.h"
#include "api/reads.h"
#include "quality/rejected_rows.h"

namespace tarn::agent {
namespace {

using api::Json;

constexpr int64_t kMostListed = 200;

Json only(const Json& object, std::initializer_list<const char*> keys) {
  Json kept = Json::object();
  for (const char* key : keys) kept[key] = object.at(key);
  return kept;
}

Json first_of(Json list, size_t count) {
  if (list.size() > count) list.erase(list.begin() + static_cast<ptrdiff_t>(count), list.end());
  return list;
}

Json search_tool(api::Sight& sight) {
  const std::string words = sight.call.parameter("query");
  std::vector<RankedTable> ranked = rank_tables(sight, words);
  if (!words.empty()) std::erase_if(ranked, [](const RankedTable& one) { return one.score == 0; });
  Json tables = Json::array();
  for (const RankedTable& one : ranked | std::views::take(sight.number("limit", 20, kMostListed))) {
    tables.push_back(only(one.table, {"name", "sql_name", "kind", "description", "owner", "tags", "rows", "states"}));
    tables.back()["matching_columns"] = one.columns;
  }
  return {{"tables", tables}, {"total", ranked.size()}};
}

Json describe_tool(api::Sight& sight) {
  constexpr size_t kLatest = 5;
  Json table = api::read_table(sight);
  for (const char* key : {"file_sizes", "checks", "access"}) table.erase(key);
  for (const char* key : {"snapshots", "schema_changes"}) table[key] = first_of(table.at(key), kLatest);
  table["profile"] = api::profile_of(sight, sight.asked());
  return table;
}

Json query_tool(api::Sight& sight) {
  return rows_json(run_bounded(sight, sight.call.parameter("sql"), sight.number("max_rows", kUsualRows, kMostRows)));
}

Json lineage_tool(api::Sight& sight) {
  const std::string column = sight.call.parameter("column");
  return column.empty() ? table_cone(sight, sight.asked()) : column_cone(sight, sight.asked(), column);
}

Json status_tool(api::Sight& sight) {
  Json overview = api::read_overview(sight);
  for (Json& slo : overview.at("slos")) {
    for (const char* key : {"history", "budget_history"}) slo.erase(key);
  }
  Json status = only(overview, {"project", "now", "attention", "slos"});
  status["tables"] = Json::array();
  const Json catalog = api::read_catalog(sight);
  for (const Json& table : catalog.at("tables")) {
    if (is_refined(table) || !table.at("states").empty())
      status["tables"].push_back(only(table, {"name", "states", "rows", "updated_at"}));
  }
  return status;
}

bool is_still_declared(api::Sight& sight, const Json& result) {
  if (result.at("kind") == quality::kRejectedRowsKind) return true;
  const auto declared = sight.project.checks.find(sight.require(result.at("table").get<std::string>()).table.name);
  return declared != sight.project.checks.end() &&
         std::ranges::contains(declared->second, result.at("name").get<std::string>(), &project::Check::name);
}

Json checks_tool(api::Sight& sight) {
  sight.require_ops("checks");
  const auto tables = sight.call.parameter("table").empty() ? sight.all() : std::vector{&sight.asked()};
  const std::string statement = std::format(
      "SELECT table_name AS \"table\", name, kind, outcome, value, detail, held, run_id, epoch_us(checked_at) AS "
      "\"at\" "
      "FROM ops.checks WHERE {} QUALIFY row_number() OVER (PARTITION BY table_name, name ORDER BY checked_at DESC) = 1 "
      "ORDER BY outcome = 'pass', 1, 2",
      api::is_among_sql("table_name", tables));
  Json checks = Json::array();
  for (Json& result : sight.query_ops("checks", statement)) {
    if (!result.at("table").is_string() || !result.at("name").is_string() || !is_still_declared(sight, result))
      continue;
    for (const char* key : {"name", "detail"}) {
      if (result.at(key).is_string()) result[key] = sight.told(result.at(key).get<std::string>());
    }
    if (result.at("at").is_number()) result["at"] = api::time_json(result.at("at").get<int64_t>());
    checks.push_back(std::move(result));
  }
  const size_t total = checks.size();
  return {{"checks", first_of(std::move(checks), kMostListed)}, {"total", total}};
}

Json runs_tool(api::Sight& sight) {
  api::Call call = sight.call;
  call.parameters.try_emplace("limit", "10");
  api::Sight fewer(sight.host, sight.caller, std::move(call));
  return api::read_runs(fewer);
}

/// Its errors name no table that the caller may not read.
template <api::Read kRead>
Json discreetly(api::Sight& sight, const Tool& /*tool*/) {
  return api::answer(kRead, sight);
}

}  // namespace

std::span<const Tool> reading_tools() {
  constexpr ToolParameter kTable{"table", "A table's name, such as silver.orders", true};
  constexpr ToolParameter kOnlyTable{"table", "Only this table, such as silver.orders"};
  static const std::vector<Tool> tools = {
      {"search",
       "Finds tables by the words in their names, columns, descriptions, tags and common values, best first. Without "
       "a query it lists them.",
       {{"query", "A few words, such as \"revenue by country\""},
        {.name = "limit", .description = "The most tables to give; 20 by default", .most = kMostListed}},
       discreetly<search_tool>},
      {"describe",
       "Gives a table's description, owner, key, columns with their types and masks, profile, and latest changes.",
       {kTable},
       discreetly<describe_tool>},
      {"query",
       "Runs one read-only statement of DuckDB's SQL, and gives its first rows. Name tables in full, as in "
       "silver.orders. `truncated` says that there are more rows: aggregate or filter, and do not page.",
       {{"sql", "One SELECT statement", true},
        {.name = "max_rows", .description = "The most rows to give; 100 by default", .most = kMostRows}},
       [](api::Sight& sight, const Tool& /*tool*/) { return query_tool(sight); }},
      {"lineage",
       "Gives all that a table or one of its columns is made from, and all that is made from it.",
       {kTable, {"column", "One of its columns"}},
       discreetly<lineage_tool>},
      {"status",
       "Tells what needs attention, most urgent first; the SLOs; and each table's state, rows and last update.",
       {},
       discreetly<status_tool>},
      {"checks",
       "Gives the latest result of each data quality check, with those that did not pass first.",
       {kOnlyTable},
       discreetly<checks_tool>},
      {"failing_rows",
       "Runs a table's checks now, on its held rows if it has any, and gives a few rows at fault for each that fails.",
       {kTable},
       discreetly<api::read_failures>},
      {"quarantine",
       "Gives a source table's rejected rows, grouped by reason, with examples.",
       {kTable},
       discreetly<api::read_quarantine>},
      {"runs",
       "Lists runs of the pipeline, newest first, with each step's rows, time and error.",
       {kOnlyTable,
        {"run", "Only the run with this id"},
        {.name = "limit", .description = "The most runs to give; 10 by default", .most = 50}},
       discreetly<runs_tool>},
      {"diagnose",
       "Gives the likely cause of what is wrong with a table, or with the whole lake: its evidence, and what mends it.",
       {kOnlyTable},
       discreetly<api::read_diagnosis>},
  };
  return tools;
}

}  // namespace tarn::agent
