#include "model/define_view.h"

#include <format>

#include "iceberg/view_metadata.h"
#include "model/model_fixture.h"

namespace tarn::model {
namespace {

class ViewModels : public ModelTest {
 protected:
  observe::StepReport define(const std::string& query) {
    write("m", query);
    return define_view(run, order_models(project, *real_catalog).front(), [](const iceberg::Schema&) {});
  }

  const catalog::TableName name{"gold", "m"};
};

TEST_F(ViewModels, OnlyTheLastVersionsAndTheirSchemasAreKept) {
  for (int number = 1; number <= 12; ++number) define(std::format("SELECT 1 AS c{}", number));
  const auto view = real_catalog->load_view(name).value().metadata;
  EXPECT_EQ(view->current_version_id, 12);
  EXPECT_EQ(view->versions.size(), 10U);
  EXPECT_EQ(view->schemas.size(), 10U);
  EXPECT_EQ(view->version_log.front().version_id, 3);
  EXPECT_EQ(view->schema().fields.at(0).name, "c12");
}

TEST_F(ViewModels, ACommitFromAnOlderVersionIsRefusedWhole) {
  write("m", "SELECT 1 AS n");
  build("m");
  define("SELECT 2 AS n");
  const catalog::View older = real_catalog->load_view(name).value();
  define("SELECT 3 AS n");

  const catalog::TableRename back{real_catalog->load({"state", "m_as_table"}).value(), name};
  EXPECT_EQ(real_catalog->commit_view({name, older.metadata_location, nullptr, back}).outcome,
            catalog::CommitOutcome::kRefused);
  EXPECT_EQ(rows_of("FROM gold.m, state.m_as_table"), "3,1\n");
}

TEST_F(ViewModels, AFaultInAnyCallOfASwitchLeavesOneOfTheTwo) {
  write("m", "SELECT 1 AS n");
  build("m");
  const std::string uuid = real_catalog->load(name).value().metadata->uuid;
  for (const test::When when : {test::When::kBeforeEffect, test::When::kAfterEffect}) {
    for (size_t call = 1;; ++call) {
      faults.fail_call(call, when);
      try {
        define("SELECT 2 AS n");
        write("m", "SELECT 1 AS n");
        build("m");
      } catch (const Error& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr("injected"));
      }
      const bool has_struck = faults.has_struck();
      faults.heal();
      EXPECT_NE(real_catalog->load(name).has_value(), real_catalog->load_view(name).has_value()) << call;
      write("m", "SELECT 1 AS n");
      build("m");
      ASSERT_THAT(real_catalog->list_tables(), testing::ElementsAre(name)) << call;
      ASSERT_EQ(real_catalog->load(name).value().metadata->uuid, uuid) << call;
      if (!has_struck) break;
    }
  }
}

TEST_F(ViewModels, AViewReadsThePinnedVersionOfItsTable) {
  write("t", "SELECT 1 AS n");
  build("t");
  const catalog::Table pinned = real_catalog->load({"gold", "t"}).value();
  write("t", "SELECT 2 AS n");
  build("t");
  project.models.clear();
  define("FROM gold.t");

  std::string text;
  sql::Engine(real_storage, real_catalog.get(), {.pinned_tables = {pinned}})
      .execute("FROM gold.m", [&](sql::Result& result) {
        result.print({.format = sql::ResultFormat::kCsv}, [&](std::string_view bytes) { text += bytes; });
      });
  EXPECT_EQ(text, "n\n1\n");
}

}  // namespace
}  // namespace tarn::model
