#include <chrono>
#include <map>
#include <ranges>

#include "observe/run_log.h"
#include "pipeline/maintenance.h"
#include "pipeline/pipeline_fixture.h"
#include "pipeline/rollback.h"

namespace tarn::pipeline {
namespace {

using namespace std::chrono_literals;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

struct UpkeptProject : test::OrdersProject {
  using OrdersProject::OrdersProject;

  /// Event `n` sets one of five keys, and every fourth deletes one.
  void land_next() {
    ++events;
    const int key = events % 5;
    const bool deletes = events % 4 == 0;
    land(test::postgres_event(deletes ? 'd' : 'u', events, std::format(R"({{"id":{},"v":{}}})", key, events)));
    if (deletes) {
      model.erase(key);
    } else {
      model[key] = std::format("{} {}", key, events);
    }
  }

  observe::RunReport run_next(int count = 1, const RunScope& scope = {}) {
    observe::RunReport report;
    for (int i = 0; i < count; ++i) {
      land_next();
      report = run(scope);
      EXPECT_EQ(report.status(), "ok");
      EXPECT_THAT(report.warnings, IsEmpty());
    }
    return report;
  }

  std::vector<std::string> expected() const { return {std::from_range, model | std::views::values}; }
  size_t snapshots(std::string_view table) { return load(table).metadata->snapshots.size(); }

  void compact_and_expire(const table::Lake& through) {
    Maintenance all{.compacts = true, .expires = true, .snapshot_age = 0ms};
    for (const catalog::TableName& name : through.catalog.list_tables()) all.targets.emplace_back(name);
    EXPECT_EQ(run_maintenance(config, through, all, executor, observer, http).run.status(), "ok");
  }

  void roll_back_to(const iceberg::Snapshot& snapshot) {
    const observe::RunContext context{.project = config, .lake = lake, .executor = executor, .observer = observer};
    pipeline::roll_back(context, {{"silver", "orders"}, std::to_string(std::to_underlying(snapshot.id)), ""});
  }

  int events = 0;
  std::map<int, std::string> model;
};

TEST(Upkeep, F7NothingIsIngestedTwiceAndWhatWaitsIsMergedOnce) {
  for (const char* keys : {"key: [id]\n", "mode: append\n"}) {
    UpkeptProject project(keys);
    project.run_next(2);
    const iceberg::SnapshotId merged = project.load("bronze.orders").metadata->head()->id;
    project.run_next(1, {.stage = "bronze"});
    project.compact_and_expire(project.lake);
    EXPECT_EQ(project.snapshots("bronze.orders"), 2U);
    EXPECT_NE(project.load("bronze.orders").metadata->snapshot(merged), nullptr);

    const observe::RunReport report = project.run();
    EXPECT_EQ(report.steps.at(0).status, observe::StepStatus::kUnchanged);
    EXPECT_EQ(report.steps.at(1).rows_written, 1);
    project.compact_and_expire(project.lake);
    EXPECT_EQ(project.snapshots("bronze.orders"), 1U);
    EXPECT_EQ(project.run().steps.at(1).status, observe::StepStatus::kUnchanged);
    EXPECT_THAT(project.bronze(), ElementsAre("u 1 1", "u 2 2", "u 3 3"));
    EXPECT_EQ(project.silver(), project.expected());
  }
}

TEST(Upkeep, ARunWhoseFilesExpireUnderItPlansAgain) {
  for (int file = 1;; file += 3) {
    SCOPED_TRACE(file);
    UpkeptProject project("key: [id]\nchecks: ['sum(v) < 100']\n");
    project.folder.write("models/total.sql", "SELECT sum(v)::BIGINT AS v FROM silver.orders");
    project.config = tarn::project::load_project(project.folder.path(), std::nullopt);
    project.run_next(2);
    project.land_next();
    int opened = 0;
    project.faults.fail_if([&](std::string_view call) {
      if (!call.starts_with("open " + project.warehouse()) || ++opened != file) return false;
      const auto other = project.open_catalog(project.real_storage);
      project.compact_and_expire({project.real_storage, *other, project.clock, project.ids});
      return false;
    });
    ASSERT_EQ(project.errors_of_run(), "");
    ASSERT_THAT(project.rows({"gold", "total"}, {"v"}), ElementsAre("6"));
    ASSERT_THAT(project.bronze(), ElementsAre("u 1 1", "u 2 2", "u 3 3"));
    if (opened < file) break;
  }
}

TEST(Upkeep, HundredsOfRunsLeaveBoundedFilesAndMetadata) {
  UpkeptProject project("key: [id]\nhistory: true\nretention: {max_snapshots: 32}\n");
  std::vector<size_t> files(3);
  std::vector<int64_t> bytes(3);
  int runs_with_upkeep = 0;
  for (int run = 0; run < 240; ++run) {
    runs_with_upkeep += project.run_next().upkeep.empty() ? 0 : 1;
    int64_t metadata_bytes = 0;
    for (const catalog::TableName& name : project.catalog.list_tables()) {
      metadata_bytes += project.real_storage.stat(project.catalog.load(name)->metadata_location)->size_bytes;
    }
    files[run / 80] = std::max(files[run / 80], project.real_storage.list(project.warehouse()).size());
    bytes[run / 80] = std::max(bytes[run / 80], metadata_bytes);
    project.faults.take_calls();
  }
  EXPECT_LE(files[2], files[1] * 11 / 10) << testing::PrintToString(files);
  EXPECT_LE(bytes[2], bytes[1] * 11 / 10) << testing::PrintToString(bytes);
  EXPECT_LE(runs_with_upkeep, 100);
  EXPECT_LE(project.snapshots("bronze.orders"), 32U);
  EXPECT_EQ(project.silver(), project.expected());
  EXPECT_EQ(project.bronze().size(), 240U);
  EXPECT_EQ(project.rows({"ops", "runs"}, {"run_id"}).size(), 240U);

  Maintenance search{.orphan_age = 0ms, .is_dry_run = true};
  for (const catalog::TableName& name : project.catalog.list_tables()) search.targets.emplace_back(name);
  const auto found =
      run_maintenance(project.config, project.lake, search, project.executor, project.observer, project.http);
  for (const TableUpkeep& table : found.tables) EXPECT_THAT(table.orphans.value().files, IsEmpty());
}

TEST(Upkeep, TheLastRunIsFoundAfterOpsIsCompacted) {
  UpkeptProject project;
  const observe::RunReport last = project.run_next(16);
  EXPECT_THAT(last.upkeep, Contains(HasSubstr("ops.runs: compacted 16 files")));
  EXPECT_EQ(observe::last_run(project.lake).value().run_id, last.run_id);
}

TEST(Upkeep, IdleRunsPlansAndManualProjectsGetNone) {
  UpkeptProject project;
  project.run_next(15);
  const auto version = [&] { return project.load("silver.orders").metadata_location; };
  const std::string before = version();
  project.clock.advance(30 * 24h);
  project.run();
  project.land_next();
  EXPECT_THAT(project.run({.is_plan = true}).upkeep, IsEmpty());
  EXPECT_EQ(version(), before);
  project.config.runs_upkeep = false;
  EXPECT_THAT(project.run().upkeep, IsEmpty());
  EXPECT_EQ(project.snapshots("silver.orders"), 16U);
}

TEST(Upkeep, ARunAfterALongPauseCanStillBeRolledBack) {
  UpkeptProject project;
  project.run_next(3);
  const auto rows = project.silver();
  project.clock.advance(60 * 24h);
  project.run_next();
  const auto silver = project.load("silver.orders").metadata;
  EXPECT_EQ(silver->snapshots.front().sequence_number, 3);
  project.roll_back_to(silver->snapshots.front());
  EXPECT_EQ(project.silver(), rows);
}

TEST(Upkeep, AFailureIsAWarningAndTheNextTimeMakesUp) {
  UpkeptProject project("key: [id]\nretention: {max_snapshots: 2}\n");
  project.run_next(2);
  project.land(test::postgres_event('u', 50, R"({"id":1,"v":50})"));
  int commits = 0;
  project.faults.fail_if(
      [&](std::string_view call) { return call.starts_with("commit silver.orders") && ++commits > 1; });
  const observe::RunReport report = project.run();
  EXPECT_EQ(report.status(), "ok");
  EXPECT_THAT(report.warnings, ElementsAre(HasSubstr("silver.orders keeps old snapshots")));
  project.faults.heal();
  project.run_next();
  EXPECT_LE(project.snapshots("silver.orders"), 2U);
}

TEST(Upkeep, ManyDeletedRowsAreCompactedAtOnce) {
  UpkeptProject project;
  for (const int count : {20'000, 19'000}) {
    std::string lines;
    for (int id = 0; id < count; ++id)
      lines += test::postgres_event('u', ++project.events, std::format(R"({{"id":{}}})", id));
    project.land(lines);
    project.run();
  }
  const auto silver = project.load("silver.orders").metadata;
  EXPECT_EQ(silver->head()->summary_count("total-position-deletes"), 0);
  EXPECT_EQ(silver->head()->summary_count("total-records"), 20'000);
}

TEST(Upkeep, EverySnapshotOfSilverThatRemainsCanBeRolledBackTo) {
  UpkeptProject project("key: [id]\nhistory: true\nretention: {max_snapshots: 40}\n");
  const auto state = [&] {
    return std::vector{project.silver(), project.rows({"state", "orders_tombstones"}, {"id", "_position"}),
                       project.rows({"silver", "orders_history"}, {"id", "v", "_is_current"})};
  };
  std::map<std::string, decltype(state())> after_run;
  for (int i = 0; i < 45; ++i) {
    const std::string run_id = project.run_next().run_id;
    after_run[run_id] = state();
  }
  const auto silver = project.load("silver.orders").metadata;
  ASSERT_GT(silver->snapshots.front().sequence_number, 1);
  for (const iceberg::Snapshot& snapshot : silver->snapshots | std::views::reverse | std::views::drop(1)) {
    project.roll_back_to(snapshot);
    ASSERT_EQ(state(), after_run.at(snapshot.summary.at("tarn.run-id"))) << snapshot.sequence_number;
  }
}

}  // namespace
}  // namespace tarn::pipeline
