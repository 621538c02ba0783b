// Every input row ends in exactly one place, exactly once, whatever fails and whoever else is running.

#include <set>

#include "merge/merge.h"
#include "pipeline/pipeline_fixture.h"

namespace tarn::pipeline {
namespace {

using test::postgres_event;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// One batch is merged, and a second has landed: an update, a delete, a key that comes back, and a broken line.
struct SecondBatch : test::OrdersProject {
  explicit SecondBatch(const std::string& keys = "key: [id]\n") : OrdersProject(keys) {
    executor = ThreadExecutor(1);  // so that the n-th call is always the same one
    land(postgres_event('c', 1, R"({"id":1,"v":"a"})") + postgres_event('c', 2, R"({"id":2,"v":"b"})") +
         postgres_event('d', 3, R"({"id":3})") + postgres_event('c', 4, R"({"id":4,"v":"d"})"));
    EXPECT_EQ(errors_of_run(), "");
    land(postgres_event('u', 5, R"({"id":1,"v":"A"})") + postgres_event('d', 6, R"({"id":2})") + "broken\n" +
         postgres_event('c', 7, R"({"id":3,"v":"C"})"));
    faults.take_calls();
  }

  void expect_all_of_it() {
    EXPECT_THAT(bronze(), ElementsAre("c 1 a", "c 2 b", "c 3 C", "c 4 d", "d 2 null", "d 3 null", "u 1 A"));
    EXPECT_THAT(quarantine(), ElementsAre("landing/00002.json 3"));
    EXPECT_EQ(silver(), after);
    EXPECT_THAT(rows({"state", "orders_tombstones"}, {"id"}), ElementsAre("2"));
  }

  const std::vector<std::string> before = {"1 a", "2 b", "4 d"};
  const std::vector<std::string> after = {"1 A", "3 C", "4 d"};
};

/// The calls of a run in which none fails.
std::vector<std::string> calls_of_a_run() {
  SecondBatch project;
  project.run();
  return project.faults.take_calls();
}

void expect_recovery(const std::function<void(test::Faults&)>& inject) {
  SecondBatch project;
  inject(project.faults);
  project.run();
  ASSERT_TRUE(project.faults.has_struck());
  EXPECT_THAT(project.silver(), testing::AnyOf(project.before, project.after));
  project.faults.heal();
  ASSERT_EQ(project.errors_of_run(), "");
  project.expect_all_of_it();
}

TEST(Recovery, FromAnyCallThatFailsAfterItsEffect) {
  const std::vector<std::string> calls = calls_of_a_run();
  EXPECT_GT(calls.size(), 100U);
  for (size_t call = 1; call <= calls.size(); ++call) {
    SCOPED_TRACE(std::format("call {}: {}", call, calls[call - 1]));
    expect_recovery([&](auto& faults) { faults.fail_call(call, test::When::kAfterEffect); });
  }
}

/// Dying at a call that only reads leaves the same lake as dying at the next one that writes.
TEST(Recovery, FromDyingAtAnyCall) {
  const std::set<std::string> reading = {"open", "read", "stat", "list", "load"};
  const std::vector<std::string> calls = calls_of_a_run();
  for (size_t call = 1; call <= calls.size(); ++call) {
    const std::string& what = calls[call - 1];
    if (call < calls.size() && reading.contains(what.substr(0, what.find(' ')))) continue;
    SCOPED_TRACE(std::format("call {}: {}", call, what));
    expect_recovery([&](auto& faults) { faults.fail_from_call(call); });
  }
}

TEST(Recovery, F2ACommitWhoseAnswerIsLostIsFoundAndReportedOnce) {
  SecondBatch project;
  project.config.docs.refreshes_on_publish = false;  // a page is removed before it is replaced
  for (int commit = 0; commit < 3; ++commit) project.catalog.lose_answer();

  const observe::RunReport report = project.run();

  EXPECT_FALSE(report.failed());
  EXPECT_EQ(report.steps[0].rows_written, 3);
  EXPECT_EQ(report.steps[1].rows_written, 2);
  EXPECT_THAT(project.faults.take_calls(), testing::Not(testing::Contains(testing::StartsWith("remove"))));
  project.expect_all_of_it();
  EXPECT_EQ(project.load("bronze.orders").metadata->snapshots.size(), 2U);
  EXPECT_EQ(project.load("silver.orders").metadata->snapshots.size(), 2U);
  EXPECT_THAT(project.rows({"ops", "runs"}, {"status"}), ElementsAre("ok", "ok"));
}

TEST(Recovery, ARunThatIsOvertakenInIngestPlansAgain) {
  SecondBatch project;
  project.catalog.before_commit([&] { EXPECT_EQ(project.errors_of_run(), ""); });

  const observe::RunReport overtaken = project.run();

  EXPECT_EQ(overtaken.steps[0].status, observe::StepStatus::kUnchanged);
  EXPECT_EQ(overtaken.steps[1].status, observe::StepStatus::kUnchanged);
  project.expect_all_of_it();
}

TEST(Recovery, ARunThatIsOvertakenInTheMergeOfATableWithoutAKeyAppendsNothingTwice) {
  SecondBatch project("");
  ASSERT_EQ(project.errors_of_run({.stage = "bronze"}), "");
  project.catalog.before_commit([&] { EXPECT_EQ(project.errors_of_run(), ""); });

  EXPECT_EQ(project.errors_of_run(), "");

  EXPECT_THAT(project.silver(), ElementsAre("1 A", "1 a", "2 b", "3 C", "4 d"));
}

TEST(Recovery, AFileThatIsReplacedWhileItIsReadIsReadAgain) {
  SecondBatch project;
  int opened = 0;
  project.faults.fail_if([&](std::string_view call) {
    if (call.starts_with("stat") && call.ends_with("00002.json") && ++opened == 1) {
      project.folder.write("landing/00002.json", postgres_event('u', 5, R"({"id":1,"v":"new"})"));
    }
    return false;
  });

  EXPECT_EQ(project.errors_of_run(), "");

  EXPECT_THAT(project.silver(), ElementsAre("1 new", "2 b", "4 d"));
  EXPECT_THAT(project.quarantine(), IsEmpty());
}

void roll_back(test::OrdersProject& project, std::string_view name) {
  const catalog::Table table = project.load(name);
  std::vector<table::TableDraft> drafts;
  drafts.emplace_back(table).set_ref("main", iceberg::SnapshotRef{*table.metadata->head()->parent_id});
  table::commit(project.lake, std::move(drafts));
}

TEST(Recovery, RollingSilverBackRewindsItsProgress) {
  SecondBatch project;
  ASSERT_EQ(project.errors_of_run(), "");
  roll_back(project, "silver.orders");
  ASSERT_EQ(project.silver(), project.before);

  EXPECT_EQ(project.errors_of_run(), "");

  project.expect_all_of_it();
}

TEST(Recovery, RollingBronzeBackMakesItsLastFilesNewAgain) {
  SecondBatch project;
  ASSERT_EQ(project.errors_of_run(), "");
  roll_back(project, "bronze.orders");
  EXPECT_THAT(project.errors_of_run({.stage = "silver"}), HasSubstr("lost in a rollback"));

  EXPECT_EQ(project.errors_of_run(), "");

  EXPECT_EQ(project.bronze().size(), 7U);
  EXPECT_EQ(project.silver(), project.after);
}

struct SecondBatchWithHistory : SecondBatch {
  SecondBatchWithHistory() : SecondBatch("key: [id]\nhistory: true\n") {}

  std::vector<std::string> history() { return rows({"silver", "orders_history"}, {"id", "v", "_is_current"}); }

  const std::vector<std::string> history_before = {"1 a true", "2 b true", "4 d true"};
  const std::vector<std::string> history_after = {"1 A true", "1 a false", "2 b false", "3 C true", "4 d true"};
};

TEST(Recovery, HistoryMovesWithSilverWhereverTheMergeDies) {
  SecondBatchWithHistory project;
  ASSERT_EQ(project.errors_of_run({.stage = "bronze"}), "");
  size_t call = 0;
  while (project.silver() == project.before) {
    ASSERT_EQ(project.history(), project.history_before) << "call " << call;
    ASSERT_LT(++call, 1000U);
    project.faults.take_calls();
    project.faults.fail_from_call(call);
    project.run({.stage = "silver"});
    project.faults.heal();
  }
  EXPECT_GT(call, 30U);
  EXPECT_EQ(project.history(), project.history_after);
  project.expect_all_of_it();
}

TEST(Recovery, HistoryIsRightAfterARollbackOfSilverOrOfItself) {
  for (const auto* name : {"silver.orders", "silver.orders_history"}) {
    SecondBatchWithHistory project;
    ASSERT_EQ(project.errors_of_run(), "");
    roll_back(project, name);

    EXPECT_EQ(project.errors_of_run(), "");

    EXPECT_EQ(project.history(), project.history_after) << name;
    project.expect_all_of_it();
  }
}

TEST(Recovery, ARunThatIsOvertakenInTheMergeWritesNoVersionTwice) {
  SecondBatchWithHistory project;
  ASSERT_EQ(project.errors_of_run({.stage = "bronze"}), "");
  project.catalog.before_commit([&] { EXPECT_EQ(project.errors_of_run(), ""); });

  EXPECT_EQ(project.errors_of_run(), "");

  EXPECT_EQ(project.history(), project.history_after);
}

TEST(Gate, SeesTheStagedTableAndHoldsBackItsRowsTombstonesAndProgress) {
  SecondBatch project;
  ASSERT_EQ(project.errors_of_run({.stage = "bronze"}), "");
  const auto tombstones = [&] { return project.rows({"state", "orders_tombstones"}, {"id"}); };
  const std::vector<std::string> tombstones_before = tombstones();
  const observe::RunContext run{project.config, project.lake, project.executor, project.observer, "held"};
  std::optional<int64_t> staged_rows;

  const auto report = merge::merge_table(run, project.config.tables[0], [&](std::span<const catalog::Table> staged) {
    staged_rows = staged[0].metadata->head()->summary_count("added-records");
    EXPECT_EQ(project.silver(), project.before);
    return false;
  });

  EXPECT_EQ(staged_rows, 2);
  EXPECT_EQ(report.status, observe::StepStatus::kHeld);
  EXPECT_EQ(project.silver(), project.before);
  EXPECT_EQ(tombstones(), tombstones_before);
  EXPECT_EQ(project.errors_of_run(), "");
  project.expect_all_of_it();
}

}  // namespace
}  // namespace tarn::pipeline
