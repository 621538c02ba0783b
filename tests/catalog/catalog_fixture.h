#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "catalog/postgres_catalog.h"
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
    return url != nullptr ? open_postgres_catalog(url, folder.path() / lake / name, files, clock, ids)
                          : open_sqlite_catalog(folder.path() / lake / "catalog.db", name, files, clock, ids);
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
  iceberg::Properties properties_of(const TableName& name) { return open()->load(name).value().metadata->properties; }

  test::TempFolder folder;
  test::FakeClock clock;
  test::SeededIds ids;
  test::Faults faults;
  io::LocalStorage real_storage;
  test::FaultyStorage storage{real_storage, faults};
  std::unique_ptr<Catalog> catalog = open();
};

}  // namespace tarn::catalog
