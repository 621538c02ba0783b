#include "agent/bounded_query.h"

#include <ranges>

namespace tarn::agent {
namespace {

/// As text if a client might not read it: a JSON column may be nested at will, and hold what only DuckDB takes, as NaN.
api::Json cell_json(const std::string& json) {
  constexpr int kDeepestCell = 64;
  bool is_too_deep = false;
  const auto note_depth = [&](int depth, api::Json::parse_event_t /*event*/, api::Json& /*parsed*/) {
    is_too_deep = is_too_deep || depth > kDeepestCell;
    return true;
  };
  api::Json value = api::Json::parse(json, note_depth, /*allow_exceptions=*/false);
  return value.is_discarded() || is_too_deep ? api::Json(json) : value;
}

}  // namespace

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
    for (const auto& [column, cell] : std::views::zip(first.columns, cells)) row[column.name] = cell_json(cell.json);
    rows.push_back(std::move(row));
  }
  return {{"columns", columns}, {"rows", rows}, {"truncated", first.has_more}};
}

}  // namespace tarn::agent
