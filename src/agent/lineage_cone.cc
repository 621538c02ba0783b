#include "agent/lineage_cone.h"

#include <format>
#include <functional>
#include <map>
#include <set>

#include "api/reads.h"
#include "base/text.h"

namespace tarn::agent {
namespace {

/// Some edges, among which are all that touch the node.
using EdgesNear = std::function<const api::Json&(const api::Json& node)>;

api::Json walk_edges(const api::Json& start, const char* near_end, const char* far_end, const EdgesNear& edges_near) {
  api::Json walked = api::Json::array();
  std::set<api::Json> reached;
  reached.insert(start);
  for (std::vector nodes(1, start); !nodes.empty();) {
    for (const api::Json& node : std::exchange(nodes, {})) {
      for (const api::Json& edge : edges_near(node)) {
        if (edge.at(near_end) != node) continue;
        walked.push_back(edge);
        if (reached.insert(edge.at(far_end)).second) nodes.push_back(edge.at(far_end));
      }
    }
  }
  return walked;
}

api::Json cone_of(const api::Json& start, const EdgesNear& edges_near) {
  return {{"upstream", walk_edges(start, "to", "from", edges_near)},
          {"downstream", walk_edges(start, "from", "to", edges_near)}};
}

}  // namespace

api::Json table_cone(api::Sight& sight, const api::Seen& table) {
  const api::Json edges = api::read_lineage(sight).at("edges");
  return cone_of(table.name(), [&](const api::Json& /*node*/) -> const api::Json& { return edges; });
}

api::Json column_cone(api::Sight& sight, const api::Seen& table, const std::string& column) {
  if (!table.has_column(column)) {
    throw Error(ErrorKind::kNotFound, std::format("{} has no column {}", table.name(), quote_for_message(column)),
                "`describe` lists them");
  }
  std::map<std::string, api::Json> by_table;
  const api::Json start = {{"table", table.name()}, {"column", table.subject.schema()->find(column)->name}};
  return cone_of(start, [&](const api::Json& node) -> const api::Json& {
    const auto [entry, is_new] = by_table.try_emplace(node.at("table").get<std::string>(), api::Json::array());
    if (const api::Seen* seen = is_new ? sight.find(entry->first) : nullptr)
      entry->second = api::column_edges_of(sight, *seen);
    return entry->second;
  });
}

}  // namespace tarn::agent
