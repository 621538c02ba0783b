#include <algorithm>
#include <set>

#include "api/reads.h"
#include "base/text.h"

namespace tarn::api {
namespace {

std::string node_id(const catalog::TableName& name) {
  return observe::is_file(name) ? "source:" + name.name : name.full();
}

std::string node_id(const project::Exposure& exposure) { return "exposure:" + exposure.name; }

bool is_read_by(const project::Exposure& exposure, const std::string& name) {
  return std::ranges::any_of(exposure.depends_on,
                             [&](const std::string& input) { return equal_ignoring_case(input, name); });
}

Json outside_node(const std::string& id, std::string_view kind, const std::string& label) {
  return {{"id", id},      {"kind", kind},     {"label", label},
          {"layer", kind}, {"owner", nullptr}, {"states", Json::array()},
          {"url", nullptr}};
}

/// The error does not say which model is at fault, since the caller may not know of it.
pipeline::ProjectLineage& required_lineage(Sight& sight) {
  if (pipeline::ProjectLineage* lineage = sight.lineage()) return *lineage;
  throw Error(ErrorKind::kProject, "there is no lineage while a model does not fit the lake",
              "`tarn validate` names the model");
}

/// Where a source table comes from is told to those who read it. The files under a model are not.
bool is_seen_source(const catalog::TableName& input, const Seen& reader) {
  return observe::is_file(input) && reader.subject.source() != nullptr;
}

/// Adds the edges into a reader's columns, from `only` or else from all its inputs.
void add_column_edges(Sight& sight, pipeline::ProjectLineage& lineage, const Seen& reader, const Seen* only,
                      Json& edges) {
  const auto& traced = lineage.columns_of(reader.table.name);
  if (!traced) return;
  for (const observe::ColumnLineage& column : traced->columns) {
    if (!reader.has_column(column.name)) continue;
    std::map<std::pair<std::string, std::string>, std::set<std::string>> kinds;
    for (const sql::ColumnInput& input : column.inputs) {
      const Seen* from = sight.find(input.table.full());
      const bool is_seen = from != nullptr ? from->has_column(input.column) : is_seen_source(input.table, reader);
      if (is_seen && (only == nullptr || from == only))
        kinds[{node_id(input.table), input.column}].emplace(to_string(input.use));
    }
    for (const auto& [from, uses] : kinds) {
      edges.push_back({{"from", {{"table", from.first}, {"column", from.second}}},
                       {"to", {{"table", reader.name()}, {"column", column.name}}},
                       {"kinds", uses}});
    }
  }
}

}  // namespace

Json downstream_of(Sight& sight, const std::string& name) {
  Json ids = Json::array();
  const Seen* start = sight.find(name);
  const pipeline::ProjectLineage* lineage = sight.lineage();
  if (start == nullptr || lineage == nullptr) return ids;
  std::vector reached{start->table.name};
  for (size_t index = 0; index < reached.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows meanwhile
    for (const catalog::TableName& reader : lineage->readers_of(reached[index])) {
      if (!std::ranges::contains(reached, reader)) reached.push_back(reader);
    }
  }
  std::erase_if(reached, [&](const catalog::TableName& one) { return sight.find(one.full()) == nullptr; });
  for (const catalog::TableName& one : std::span(reached).subspan(1)) ids.push_back(one.full());
  for (const project::Exposure& exposure : sight.project.exposures) {
    if (std::ranges::any_of(reached, [&](const auto& one) { return is_read_by(exposure, one.full()); }))
      ids.push_back(node_id(exposure));
  }
  return ids;
}

Json read_lineage(Sight& sight) {
  const pipeline::ProjectLineage& lineage = required_lineage(sight);
  Json nodes = Json::array();
  Json edges = Json::array();
  std::set<std::string> outside;
  for (const Seen* seen : sight.all()) {
    const catalog::TableName& name = seen->table.name;
    const size_t edges_before = edges.size();
    for (const catalog::TableName& input : lineage.inputs_of(name)) {
      if (sight.find(input.full()) == nullptr && !is_seen_source(input, *seen)) continue;
      edges.push_back({{"from", node_id(input)}, {"to", name.full()}});
      if (observe::is_file(input) && outside.insert(node_id(input)).second)
        nodes.push_back(outside_node(node_id(input), "source", input.name));
    }
    for (const project::Exposure& exposure : sight.project.exposures) {
      if (!is_read_by(exposure, name.full())) continue;
      edges.push_back({{"from", name.full()}, {"to", node_id(exposure)}});
      if (!outside.insert(node_id(exposure)).second) continue;
      nodes.push_back(outside_node(node_id(exposure), "exposure", exposure.name));
      nodes.back().update({{"owner", or_null(exposure.owner)}, {"url", or_null(exposure.url)}});
    }
    if (name.space == project::kOps && edges.size() == edges_before && lineage.readers_of(name).empty()) continue;
    nodes.push_back({{"id", name.full()},
                     {"kind", seen->subject.is_view() ? "view" : "table"},
                     {"label", name.full()},
                     {"layer", name.space},
                     {"owner", or_null(sight.health().owner_of(seen->table))},
                     {"states", sight.health().states_of(seen->table)},
                     {"url", nullptr}});
  }
  return {{"nodes", nodes}, {"edges", edges}};
}

Json column_edges_of(Sight& sight, const Seen& seen) {
  pipeline::ProjectLineage& lineage = required_lineage(sight);
  Json edges = Json::array();
  add_column_edges(sight, lineage, seen, nullptr, edges);
  for (const catalog::TableName& name : lineage.readers_of(seen.table.name)) {
    const Seen* reader = sight.find(name.full());
    if (reader != nullptr && reader != &seen) add_column_edges(sight, lineage, *reader, &seen, edges);
  }
  return edges;
}

Json read_columns(Sight& sight) {
  const Seen& seen = sight.asked();
  Json columns = Json::array();
  for (const iceberg::Field& column : seen.columns()) columns.push_back(column.name);
  return {{"table", seen.name()}, {"columns", columns}, {"edges", column_edges_of(sight, seen)}};
}

}  // namespace tarn::api
