#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <print>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/table_names.h"
#include "cli/terminal.h"
#include "project/added_columns.h"
#include "sql/table_diff.h"
#include "table/rewrites.h"
#include "table/table_draft.h"

namespace tarn::cli {
namespace {

using sql::DiffColumn;
using sql::DiffRows;

/// What `to` came from: `main` for held rows, or else its parent. For a branch or tag, that is the parent of its
/// last change, since a compaction is none. None for the empty table.
std::optional<std::string> version_before(const catalog::Table& table, const std::string& to) {
  const iceberg::TableMetadata& metadata = *table.metadata;
  if (to == table::kHeldBranch) {
    return metadata.head() != nullptr ? std::optional(std::string(iceberg::kMainBranch)) : std::nullopt;
  }
  const iceberg::Snapshot* snapshot =
      sql::TableVersion::current(table.name.full(), table.metadata).at_version(to).snapshot;
  if (metadata.refs.contains(to)) snapshot = table::last_change(metadata, snapshot);
  if (snapshot != nullptr && !snapshot->parent_id) return std::nullopt;
  if (snapshot == nullptr || metadata.parent_of(*snapshot) == nullptr) {
    throw Error(ErrorKind::kNotFound, std::format("the snapshot of {} before {} has expired", table.name.full(), to),
                std::format("give --from one that `tarn snapshots {}` lists", table.name.full()));
  }
  return std::to_string(std::to_underlying(*snapshot->parent_id));
}

/// The project's key for the table, or else its identifier fields. None unless both versions have its columns.
std::vector<std::string> default_key(const project::Project& project, const sql::DiffRequest& request) {
  const catalog::TableName& name = request.table.name;
  const auto current = sql::TableVersion::current(name.full(), request.table.metadata);
  const iceberg::Schema& after = *current.at_version(request.to).schema;
  const iceberg::Schema& before = request.from ? *current.at_version(*request.from).schema : after;
  std::vector<std::string> key;
  for (const project::ModelConfig& model : project.models) {
    if (name.space == project::kGold && model.name == name.name) key = model.key;
  }
  for (const project::TableConfig& table : project.tables) {
    if (name.space == project::kSilver && table.name == name.name && table.merges_by_key()) key = table.key;
  }
  if (key.empty()) {
    for (const iceberg::FieldId id : after.identifier_field_ids) {
      if (after.path_to(id).size() != 1) return {};
      key.push_back(after.find(id)->name);
    }
  }
  const auto is_in_both = [&](const std::string& column) {
    const iceberg::Field* field = after.find(column);
    return field != nullptr && (before.find(field->id) != nullptr || before.find(column) != nullptr);
  };
  return std::ranges::all_of(key, is_in_both) ? key : std::vector<std::string>();
}

sql::DiffRequest diff_request(Workspace& workspace, const DiffOptions& options) {
  sql::DiffRequest request{.table = find_table(workspace, options.table)};
  const catalog::Table& table = request.table;
  if (table.metadata->snapshots.empty()) {
    throw Error(ErrorKind::kNotFound, std::format("{} has no snapshots to compare", table.name.full()));
  }
  const bool has_held = table.metadata->head(table::kHeldBranch) != nullptr;
  request.to = options.to.value_or(std::string(has_held ? table::kHeldBranch : iceberg::kMainBranch));
  request.from = options.from ? options.from : version_before(table, request.to);
  request.key = options.key.empty() ? default_key(workspace.project(), request) : options.key;
  if (table.name.space == project::kSilver || table.name.space == project::kGold) {
    for (const std::string_view column :
         {project::kPositionColumn, project::kEventTimeColumn, project::kIngestHourColumn, project::kRunIdColumn}) {
      request.ignored.emplace_back(column);
    }
  }
  return request;
}

std::vector<std::string> key_of(const sql::TableDiff& diff) {
  return diff.columns() | std::views::filter(&DiffColumn::is_key) | std::views::transform(&DiffColumn::name) |
         std::ranges::to<std::vector>();
}

/// "amount long", or empty for a version that lacks the column.
std::string name_and_type(const iceberg::Field* field) {
  return field == nullptr ? "" : std::format("{} {}", field->name, iceberg::to_string(field->type));
}

bool is_redefined(const DiffColumn& column) { return name_and_type(column.before) != name_and_type(column.after); }

void print_diff_json(sql::TableDiff& diff, int64_t limit) {
  using Json = nlohmann::ordered_json;
  const auto id = [](const sql::TableVersion& version) {
    return version.snapshot != nullptr ? Json(std::to_underlying(version.snapshot->id)) : Json();
  };
  const auto definition = [](const iceberg::Field* field) {
    return field != nullptr ? Json{{"name", field->name}, {"type", iceberg::to_string(field->type)}} : Json();
  };
  Json report = {{"table", diff.after().name},       {"from", id(diff.before())},
                 {"to", id(diff.after())},           {"key", key_of(diff)},
                 {"added", diff.counts().added},     {"removed", diff.counts().removed},
                 {"changed", diff.counts().changed}, {"changed_columns", Json::object()},
                 {"schema_changes", Json::array()}};
  for (const DiffColumn& column : diff.columns()) {
    if (column.changed_rows > 0) report["changed_columns"][column.name()] = column.changed_rows;
    if (is_redefined(column)) {
      report["schema_changes"].push_back({{"old", definition(column.before)}, {"new", definition(column.after)}});
    }
  }
  // The rows go in as text: parsed, their decimals would lose digits.
  std::string text = report.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.pop_back();
  for (const auto& [name, rows] :
       {std::pair("added_rows", DiffRows::kAdded), std::pair("removed_rows", DiffRows::kRemoved),
        std::pair("changed_rows", DiffRows::kChanged)}) {
    text += std::format(",\n\"{}\":{}", name, trim(diff.sample(rows, limit, {.format = sql::ResultFormat::kJson})));
  }
  std::println("{}}}", text);
}

std::string describe_redefinition(const DiffColumn& column) {
  if (column.before == nullptr) return "new column: " + name_and_type(column.after);
  if (column.after == nullptr) return "dropped column: " + name_and_type(column.before);
  return std::format("column {} is now {}", name_and_type(column.before), name_and_type(column.after));
}

void print_diff_text(sql::TableDiff& diff, const sql::DiffRequest& request, int64_t limit) {
  const sql::DiffCounts& counts = diff.counts();
  const std::vector<std::string> key = key_of(diff);
  std::string text =
      std::format("{}, from {} to {}, {}\n{} added, {} removed, {} changed\n", diff.after().name,
                  request.from.value_or("empty"), request.to, key.empty() ? "with no key" : "by " + join(key, ", "),
                  format_count(counts.added, "row"), format_count(counts.removed), format_count(counts.changed));
  for (const DiffColumn& column : diff.columns()) {
    if (is_redefined(column)) text += std::format("  {}\n", describe_redefinition(column));
    if (column.changed_rows > 0) {
      text += std::format("  {} changed in {}\n", column.name(), format_count(column.changed_rows, "row"));
    }
  }
  const auto show = [&](std::string_view title, DiffRows rows, int64_t count) {
    if (count == 0 || limit == 0) return;
    text += std::format("\n{}{}\n{}", title, count > limit ? std::format(" (the first {})", format_count(limit)) : "",
                        diff.sample(rows, limit, {}));
  };
  show("added", DiffRows::kAdded, counts.added);
  show("removed", DiffRows::kRemoved, counts.removed);
  show("changed", DiffRows::kChangedCells, counts.changed);
  std::print("{}", printable(text));
}

}  // namespace

int diff_command(const GlobalOptions& global, const DiffOptions& options) {
  Workspace workspace(global);
  const sql::DiffRequest request = diff_request(workspace, options);
  const table::Lake lake = workspace.lake();
  sql::Engine engine(lake.storage, &lake.catalog,
                     {.database_name = workspace.project().name,
                      .memory_limit_bytes = workspace.project().memory_limit_bytes / 4 * 3,
                      .pinned_tables = {request.table}});
  sql::TableDiff diff(engine, request);
  if (options.json) {
    print_diff_json(diff, options.limit);
  } else {
    print_diff_text(diff, request, options.limit);
  }
  return kExitDone;
}

}  // namespace tarn::cli
