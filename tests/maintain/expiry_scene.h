#pragma once

#include <chrono>
#include <filesystem>
#include <set>
#include <string>

#include "catalog/sqlite_database.h"
#include "io/location.h"
#include "maintain/expiry.h"
#include "maintain/orphans.h"
#include "table/commit_fixture.h"

namespace tarn::maintain {

/// silver.orders, which is no table of the project. Each data file holds its own name, and lies in the table.
struct ExpiryScene : table::CommitScene {
  ExpiryScene() {
    folder.write("tarn.yml", "name: test\n");
    config = project::load_project(folder.path(), std::nullopt);
  }

  std::string inside(const std::string& relative) const { return location_of(orders) + "/" + relative; }
  static bool exists(const std::string& location) { return std::filesystem::exists(io::local_path(location)); }

  iceberg::DataFile data(const std::string& name) {
    const std::string location = inside("data/" + name);
    if (!exists(location)) real_storage.write_file(location, name);
    return {.path = location, .record_count = 1, .size_bytes = std::ssize(name)};
  }

  iceberg::SnapshotId add(const iceberg::DataFile& added, bool overwrites = false, const std::string& branch = "main") {
    table::TableDraft made = draft();
    made.set_branch(branch);
    if (overwrites) made.remove_all_files();
    made.add_files({added});
    return land(std::move(made)).metadata->head(branch)->id;
  }

  iceberg::SnapshotId add(const std::string& name) { return add(data(name)); }
  iceberg::SnapshotId overwrite(const std::string& name) { return add(data(name), true); }
  void set(iceberg::Properties properties) { foreign_commit({iceberg::SetProperties{std::move(properties)}}); }

  std::vector<iceberg::SnapshotId> snapshots() {
    std::vector<iceberg::SnapshotId> found;
    const catalog::Table loaded = table();
    for (const iceberg::Snapshot& snapshot : loaded.metadata->snapshots) found.push_back(snapshot.id);
    return found;
  }

  /// Throws unless every snapshot of the table reads in full.
  void read_everything(const catalog::TableName& name) {
    const catalog::Table loaded = load(name.full());
    for (const iceberg::Snapshot& snapshot : loaded.metadata->snapshots) {
      for (const auto& live : iceberg::plan_scan(real_storage, *loaded.metadata, {.snapshot = &snapshot}).files) {
        real_storage.read_file(live.data.file.path);
      }
    }
  }

  /// Gives the same metadata a second name, as registering it twice does.
  void register_again(const catalog::TableName& name) {
    const catalog::Table loaded = table();
    catalog::SqliteDatabase(catalog_file())
        .update(
            "INSERT INTO iceberg_tables (catalog_name, table_namespace, table_name, metadata_location) "
            "VALUES ('test', ?, ?, ?)",
            {name.space, name.name, loaded.metadata_location});
  }

  /// The lake's files but the tables' metadata.json, which any commit changes.
  std::set<std::string> stored() const {
    std::set<std::string> found = files();
    std::erase_if(found, [](const std::string& file) { return file.ends_with(".json") || file.ends_with(".yml"); });
    return found;
  }

  std::set<std::string> unreached() {
    std::set<std::string> found = orphans();
    found.erase(folder.location("tarn.yml"));
    return found;
  }

  ExpiryResult expire_all() { return expire(run, orders, {.older_than = std::chrono::milliseconds(0)}); }
  OrphanResult sweep() { return remove_orphans(run, orders, {.older_than = std::chrono::milliseconds(0)}); }

  project::Project config;
  ThreadExecutor executor{2};
  observe::RunObserver observer;
  observe::RunContext run{.project = config, .lake = lake, .executor = executor, .observer = observer};
};

}  // namespace tarn::maintain
