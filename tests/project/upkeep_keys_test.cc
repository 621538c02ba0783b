#include <chrono>

#include "project/project_fixture.h"

namespace tarn::project {
namespace {

using std::chrono::days;

TEST_F(ProjectFiles, RetentionFallsBackKeyByKey) {
  settings("retention: {snapshots: 3d, bronze: 90d}\ndefaults: {retention: {max_snapshots: 5}}");
  table("retention: {snapshots: 1d}");
  write("tables/u.yml", "source: landing/u\nretention:\n  bronze:");
  write("models/m.sql", "SELECT 1");
  const Project project = load();
  EXPECT_EQ(project.retention.snapshots, days(3));
  EXPECT_EQ(project.retention.max_snapshots, std::nullopt);
  EXPECT_EQ(project.tables[0].settings.retention.snapshots, days(1));
  EXPECT_EQ(project.tables[0].settings.retention.max_snapshots, 5);
  EXPECT_EQ(project.tables[0].settings.retention.bronze, days(90));
  EXPECT_EQ(project.tables[1].settings.retention.snapshots, days(3));
  EXPECT_EQ(project.tables[1].settings.retention.bronze, std::nullopt);
  EXPECT_EQ(project.models[0].settings.retention.snapshots, days(3));
  EXPECT_EQ(project.models[0].settings.retention.bronze, std::nullopt);
}

TEST_F(ProjectFiles, UpkeepRunsUnlessManual) {
  EXPECT_TRUE(load().runs_upkeep);
  settings("upkeep: manual");
  EXPECT_FALSE(load().runs_upkeep);
  table("");
  for (const char* yaml : {"upkeep: never", "retention: 14d", "retention: {snapshots: soon}"}) {
    settings(yaml);
    EXPECT_THAT(problems(), one_problem("tarn.yml:2", "must be")) << yaml;
  }
}

TEST_F(ProjectFiles, MistakesInUpkeepKeysOfATable) {
  for (const Mistake& mistake : std::vector<Mistake>{
           {"retention: {max_snapshots: 0}", "at least 1"},
           {"retention: {snapshot: 1d}", "did you mean `snapshots`"},
           {"z_order_by: a", "for one, use `sort_by`"},
           {"z_order_by: [a, b, c, d, e, f, g, h, i]", "at most 8"},
           {"z_order_by: [a, A]", "twice"},
           {"z_order_by: [a, b]\nsort_by: a", "either `z_order_by` or `sort_by`"},
           {"z_order_by: [a, b]\nschema: [{name: a, type: list<int>}]", "the column is list<int>"},
           {"bloom_filters: a\nschema: [{name: a, type: boolean}]", "the column is boolean"},
           {"bloom_filters: a\nschema: [{name: a, pii: drop}]", "not stored"},
           {"recompress_after: 30", "a time such as"},
           {"cluster_by: [a, b]", "did you mean `z_order_by`"},
       }) {
    table(mistake.yaml);
    EXPECT_THAT(problems(), one_problem("tables/t.yml:2", mistake.message)) << mistake.yaml;
  }
}

TEST_F(ProjectFiles, AModelHasNoBronzeAndAViewNoFiles) {
  settings("retention: {bronze: 1d}\ndefaults: {recompress_after: 1d, bloom_filters: a}");
  write("models/m.sql", "SELECT 1");
  write("models/m.yml", "retention: {bronze: 2d}");
  EXPECT_THAT(problems(), one_problem("models/m.yml:1", "a model has no bronze"));
  write("models/m.yml", "retention: {snapshots: 2d}\nmaterialized: view");
  EXPECT_THAT(problems(), one_problem("models/m.yml:1", "a model that stores rows"));
  write("models/m.yml", "materialized: view");
  EXPECT_THAT(load().models[0].settings.properties, testing::IsEmpty());
  write("models/m.yml", "");
  EXPECT_EQ(load().models[0].settings.properties.at("tarn.recompress-after-ms"), "86400000");
  EXPECT_THAT(load().models[0].settings.bloom_filters, testing::IsEmpty());
}

}  // namespace
}  // namespace tarn::project
