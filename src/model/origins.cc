#include "model/origins.h"

#include <algorithm>
#include <format>
#include <ranges>

#include "base/text.h"
#include "iceberg/json.h"
#include "iceberg/view_metadata.h"
#include "model/fingerprint.h"
#include "model/view_inputs.h"
#include "table/progress.h"

namespace tarn::model {
namespace {

using iceberg::Json;

Origins parse_origins(const std::string& text) {
  Origins origins;
  if (text.empty()) return origins;
  try {
    const Json json = iceberg::parse_json(text);
    std::vector<catalog::TableName> tables;
    for (const Json& name : json.at("tables")) tables.push_back({name.at(0), name.at(1)});
    for (const auto& [column, listed] : json.at("columns").items()) {
      std::set<Origin>& found = origins.columns[column];
      for (const Json& origin : listed) {
        found.insert(origin.is_array() ? Origin{tables.at(origin.at(0)), origin.at(1), origin.at(2)}
                                       : Origin{tables.at(origin), column, true});
      }
    }
    origins.tables.insert_range(tables);
    origins.input_shapes = json.value("shapes", "");
  } catch (const std::exception&) {
    throw Error(ErrorKind::kInvalidData, "the record of its columns' origins is damaged",
                "only tarn may write it; `tarn rebuild` the model, and expire its earlier snapshots");
  }
  return origins;
}

void merge_origins(Origins& all, const Origins& more) {
  all.tables.insert_range(more.tables);
  for (const auto& [column, origins] : more.columns) all.columns[column].insert_range(origins);
}

/// What `origin` is made of, given the origins of its table. Names with dots may be either columns or paths.
std::set<Origin> origins_behind(const Origin& origin, const Origins& of_its_table) {
  std::set<Origin> found;
  bool is_traced = false;
  for (const auto& [column, earlier] : of_its_table.columns) {
    const bool is_part = origin.path == column || origin.path.starts_with(column + '.');
    if (!is_part && origin.path != kEveryColumn) continue;
    is_traced = true;
    for (const Origin& one : earlier) {
      const bool is_same = is_part && one.is_identity;
      found.insert({one.table, is_same ? one.path + origin.path.substr(column.size()) : one.path,
                    is_same && origin.is_identity});
    }
  }
  if (is_traced) return found;
  for (const catalog::TableName& table : of_its_table.tables) found.insert({table, kEveryColumn});
  return found;
}

/// Replaces nothing: a rule on any table along the way counts.
void add_hops(Origins& origins, const std::map<catalog::TableName, Origins>& by_table) {
  for (const auto& [table, its_origins] : by_table) {
    origins.tables.insert(table);
    origins.tables.insert_range(its_origins.tables);
  }
  for (std::set<Origin>& of_column : origins.columns | std::views::values) {
    for (const Origin& origin : std::set(of_column)) {
      if (by_table.contains(origin.table)) of_column.insert_range(origins_behind(origin, by_table.at(origin.table)));
    }
  }
}

/// `path` has the views that lead to this one, which another engine may have made into a cycle.
Origins origins_of_view(catalog::Catalog& catalog, const catalog::View& view, std::set<catalog::TableName> path) {
  const auto stored = view.metadata->properties.find(kOriginsProperty);
  const bool is_traced = stored != view.metadata->properties.end();
  Origins origins = parse_origins(is_traced ? stored->second : "");
  path.insert(view.name);
  const Model under = through_views(catalog, {.inputs = {view.name}});
  std::map<catalog::TableName, Origins> by_table;
  std::vector<catalog::Table> inputs;
  for (const catalog::TableName& name : under.inputs) {
    const auto input = catalog.load(name);
    by_table[name] = input ? Origins::of_table(*inputs.emplace_back(*input).metadata) : Origins();
  }
  for (const catalog::View& inner : under.views) {
    if (path.contains(inner.name)) continue;
    by_table[inner.name] = origins.tables.contains(inner.name) ? origins_of_view(catalog, inner, path) : Origins();
  }
  // Until it is traced again, a `*` may take in columns that have come since.
  if (origins.input_shapes != shapes_of(inputs)) {
    for (auto& [column, of_column] : origins.columns) {
      const bool is_identity = std::ranges::all_of(of_column, &Origin::is_identity);
      for (const catalog::TableName& table : by_table | std::views::keys) {
        const auto input = std::ranges::find(inputs, table, &catalog::Table::name);
        if (!is_identity) of_column.insert({table, kEveryColumn});
        if (is_identity && input != inputs.end() && input->metadata->schema().find(column) != nullptr)
          of_column.insert({table, column, true});
      }
    }
  }
  add_hops(origins, by_table);
  return origins;
}

}  // namespace

Origins Origins::traced(const sql::QueryLineage& lineage) {
  Origins origins;
  const auto is_table = [&](const sql::ColumnInput& input) {
    if (!input.table.space.empty()) origins.tables.insert(input.table);
    return !input.table.space.empty();
  };
  std::ranges::for_each(lineage.row_inputs, is_table);
  for (const auto& [name, inputs] : lineage.columns) {
    std::set<Origin>& found = origins.columns[lower_case(name)];
    for (const sql::ColumnInput& input : inputs) {
      if (!is_table(input)) continue;
      found.insert({input.table, lower_case(input.field.empty() ? input.column : input.column + '.' + input.field),
                    input.use == sql::ColumnUse::kIdentity});
    }
  }
  return origins;
}

Origins Origins::of_snapshot(const iceberg::TableMetadata& metadata, const iceberg::Snapshot* snapshot) {
  return parse_origins(table::progress_text(table::progress_at(metadata, snapshot), kOriginsKey));
}

Origins Origins::of_table(const iceberg::TableMetadata& metadata) {
  std::set<std::string> texts;
  for (const iceberg::Snapshot& snapshot : metadata.snapshots) {
    texts.insert(table::progress_text(table::progress_at(metadata, &snapshot), kOriginsKey));
  }
  Origins all;
  for (const std::string& text : texts) merge_origins(all, parse_origins(text));
  return all;
}

Origins Origins::of_view(catalog::Catalog& catalog, const catalog::View& view) {
  return origins_of_view(catalog, view, {});
}

void Origins::follow(catalog::Catalog& catalog, const Model& model, std::span<const catalog::Table> inputs) {
  const bool reads_heads = model.travelled_inputs.empty() && model.unseen_inputs.empty();
  std::map<catalog::TableName, Origins> by_table;
  for (const catalog::Table& input : inputs) {
    by_table[input.name] =
        reads_heads ? of_snapshot(*input.metadata, input.metadata->head()) : of_table(*input.metadata);
  }
  for (const catalog::View& view : model.views) by_table[view.name] = of_view(catalog, view);
  for (const catalog::TableName& name : tables) {  // those that only a table function names
    if (reads_heads || by_table.contains(name)) continue;
    if (const auto table = catalog.load(name)) by_table[name] = of_table(*table->metadata);
    if (const auto view = catalog.load_view(name)) by_table[name] = of_view(catalog, *view);
  }
  add_hops(*this, by_table);
}

std::set<Origin> Origins::of_column(const std::string& name) const {
  return columns.contains(lower_case(name)) ? columns.at(lower_case(name))
                                            : origins_behind({.path = lower_case(name)}, {.tables = tables});
}

std::string Origins::text() const {
  Json json = {{"tables", Json::array()}, {"columns", Json::object()}};
  for (const catalog::TableName& table : tables) json["tables"].push_back(Json::array({table.space, table.name}));
  for (const auto& [column, origins] : columns) {
    Json& listed = json["columns"][column] = Json::array();
    for (const auto& [table, path, is_identity] : origins) {
      const auto index = std::distance(tables.begin(), tables.find(table));
      listed.push_back(is_identity && path == column ? Json(index) : Json::array({index, path, is_identity}));
    }
  }
  if (!input_shapes.empty()) json["shapes"] = input_shapes;
  return iceberg::dump_json(json);
}

std::string shapes_of(std::span<const catalog::Table> tables) {
  std::set<std::string> shapes;
  for (const catalog::Table& table : tables)
    shapes.insert(std::format("{} {}", table.metadata->uuid, table.metadata->current_schema_id));
  return hash_of_text(join(std::vector(shapes.begin(), shapes.end()), "\n"));
}

}  // namespace tarn::model
