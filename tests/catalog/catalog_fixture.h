#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "catalog/glue_catalog.h"
#include "catalog/postgres_catalog.h"
#include "catalog/rest_catalog.h"
#include "catalog/sqlite_catalog.h"
#include "io/local_storage.h"
#include "support/fakes.h"
#include "support/faulty_storage.h"
#include "support/temp_folder.h"

namespace tarn::catalog {

inline const TableName kOrders{"silver", "orders"};
inline const TableName kEvents{"bronze", "events"};

struct CatalogFixture : testing::Test {
  std::unique_ptr<Catalog> open(const std::string& lake = "lake", const std::string& name = "shop") {
    return open_through(storage, lake, name);
  }

  /// SQLite's, unless tests/services has started another catalog for the suite `AnyCatalog`.
  std::unique_ptr<Catalog> open_through(io::Storage& files, const std::string& lake = "lake",
                                        const std::string& name = "shop") {
    const char* url = std::getenv("TARN_TEST_CATALOG_URL");
    if (type() == "postgres") return open_postgres_catalog(url, name, files, clock, ids);
    if (type() == "rest") return open_rest_catalog({.url = url}, files, clock, ids);
    if (type() == "glue") return open_glue_catalog({"us-east-1", url}, files, clock, ids);
    return open_sqlite_catalog(folder.path() / lake / "catalog.db", name, files, clock, ids);
  }

  static std::string_view type() {
    const char* chosen = std::getenv("TARN_TEST_CATALOG");
    return chosen != nullptr ? chosen : "sqlite";
  }

  TableCommit creation(const TableName& name, const std::string& lake = "lake") {
    const iceberg::Schema schema{.fields = {{iceberg::FieldId{1}, "id", {iceberg::TypeKind::kLong}}}};
    return {name,
            {iceberg::AssertCreate{}},
            {iceberg::AssignUuid{ids.uuid()}, iceberg::AddSchema{schema}, iceberg::SetCurrentSchema{},
             iceberg::AddSpec{}, iceberg::SetDefaultSpec{}, iceberg::AddSortOrder{}, iceberg::SetDefaultSortOrder{},
             iceberg::SetLocation{folder.location(lake + "/" + name.space + "/" + name.name)}}};
  }

  static TableCommit setting(const TableName& name, const std::string& key, const std::string& value) {
    return {name, {}, {iceberg::SetProperties{{{key, value}}}}};
  }

  static CommitOutcome outcome_in(Catalog& target, const std::vector<TableCommit>& commits) {
    return target.commit(commits).outcome;
  }

  CommitOutcome outcome(const std::vector<TableCommit>& commits) { return outcome_in(*catalog, commits); }

  /// Commits what has to land.
  Table land(const TableCommit& commit) { return catalog->commit({&commit, 1}).tables.at(0); }

  /// As another process sees them.
  iceberg::Properties properties_of(const TableName& name) {
    iceberg::Properties properties = open()->load(name).value().metadata->properties;
    std::erase_if(properties, [](const auto& entry) { return entry.first.starts_with("tarn.finished-commit."); });
    return properties;
  }

  test::TempFolder folder;
  test::FakeClock clock;
  test::SeededIds ids;
  test::Faults faults;
  io::LocalStorage real_storage;
  test::FaultyStorage storage{real_storage, faults};
  std::unique_ptr<Catalog> catalog = open();
};

}  // namespace tarn::catalog
