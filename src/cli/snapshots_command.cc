#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "cli/table_names.h"
#include "cli/terminal.h"
#include "observe/run_context.h"

namespace tarn::cli {
namespace {

std::vector<std::string> refs_to(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot) {
  std::vector<std::string> names;
  for (const auto& [name, ref] : metadata.refs) {
    if (ref.snapshot_id == snapshot.id) names.push_back(name);
  }
  return names;
}

nlohmann::ordered_json snapshot_json(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot) {
  using Json = nlohmann::ordered_json;
  return {{"snapshot_id", std::to_underlying(snapshot.id)},
          {"parent_id", snapshot.parent_id ? Json(std::to_underlying(*snapshot.parent_id)) : Json()},
          {"sequence_number", snapshot.sequence_number},
          {"committed_at", utc_for_json(snapshot.timestamp_ms * 1000)},
          {"operation", snapshot.operation()},
          {"refs", refs_to(metadata, snapshot)},
          {"summary", snapshot.summary}};
}

std::vector<std::string> snapshot_cells(const iceberg::TableMetadata& metadata, const iceberg::Snapshot& snapshot) {
  const auto count = [&](std::string_view key) { return snapshot.summary_count(key).value_or(0); };
  const auto run = snapshot.summary.find(observe::kRunIdKey);
  return {std::to_string(std::to_underlying(snapshot.id)),
          utc_for_people(snapshot.timestamp_ms * 1000),
          std::string(snapshot.operation()),
          format_count(count("added-records")),
          format_count(count("deleted-records") + count("added-position-deletes")),
          run != snapshot.summary.end() ? run->second : "",
          join(refs_to(metadata, snapshot), ", ")};
}

}  // namespace

int snapshots_command(const GlobalOptions& global, const std::string& table, bool json) {
  Workspace workspace(global);
  const auto metadata = find_table(workspace, table).metadata;
  std::vector<iceberg::Snapshot> snapshots = metadata->snapshots;
  std::ranges::stable_sort(snapshots, {}, [](const auto& s) { return std::pair(s.sequence_number, s.timestamp_ms); });

  auto listed = nlohmann::ordered_json::array();
  std::vector<std::vector<std::string>> rows;
  for (const iceberg::Snapshot& snapshot : snapshots) {
    if (json) {
      listed.push_back(snapshot_json(*metadata, snapshot));
    } else {
      rows.push_back(snapshot_cells(*metadata, snapshot));
    }
  }
  if (json) {
    print_json(listed);
  } else {
    print_list({{"snapshot"}, {"committed"}, {"operation"}, {"added", true}, {"removed", true}, {"run"}, {"refs"}},
               rows);
  }
  return kExitDone;
}

}  // namespace tarn::cli
