#include "agent/bounded_query.h"

#include <ranges>

namespace tarn::agent {

sql::FirstRows run_bounded(api::Sight& sight, const std::string& statement, int64_t most_rows) {
  const sql::FirstRows::Bounds bounds{
      .rows = static_cast<size_t>(most_rows), .bytes = 256 * kKiB, .cell_bytes = 4 * kKiB};
  access::QuerySession& session = sight.session();
  sql::Result& result = session.open(statement);
  sql::FirstRows first = session.reading([&] { return sql::read_first_rows(result, bounds); });
  session.close();
  return first;
}

api::Json rows_json(const sql::FirstRows& first) {
  api::Json columns = api::Json::array();
  for (const sql::FirstRows::Column& column : first.columns)
    columns.push_back({{"name", column.name}, {"type", column.type}});
  api::Json rows = api::Json::array();
  for (const auto& cells : first.rows) {
    api::Json row = api::Json::object();
    for (const auto& [column, cell] : std::views::zip(first.columns, cells)) {
      // A JSON column may hold what only DuckDB takes for JSON, such as NaN.
      api::Json value = api::Json::parse(cell.json, nullptr, /*allow_exceptions=*/false);
      row[column.name] = value.is_discarded() ? api::Json(cell.json) : std::move(value);
    }
    rows.push_back(std::move(row));
  }
  return {{"columns", columns}, {"rows", rows}, {"truncated", first.has_more}};
}

}  // namespace tarn::agent
