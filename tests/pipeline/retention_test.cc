// What bronze retention drops and keeps, and what is served or refused afterwards.

#include "base/calendar.h"
#include "merge/merge.h"
#include "pipeline/pause.h"
#include "pipeline/retention_fixture.h"

namespace tarn::pipeline {
namespace {

using test::postgres_event;
using test::RetainedProject;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::string set_value(int64_t lsn, int id, const std::string& json) {
  return postgres_event('u', lsn, std::format(R"({{"id":{},"v":{}}})", id, json), lsn);
}

void change_table(RetainedProject& project, std::string_view name,
                  const std::function<void(table::TableDraft&)>& change) {
  std::vector<table::TableDraft> drafts;
  change(drafts.emplace_back(project.load(name)));
  table::commit(project.lake, std::move(drafts));
}

/// Three files, with and without a key.
class Retention : public testing::TestWithParam<bool> {
 protected:
  Retention() {
    project.take(set_value(1, 1, "1") + set_value(2, 2, "2"));
    project.take(set_value(3, 1, "3") + postgres_event('d', 4, R"({"id":2})"));
    project.take(set_value(5, 3, "5"));
  }

  static bool has_key() { return GetParam(); }
  static std::string keys() { return has_key() ? "key: [id]\n" : ""; }
  static std::string_view checkpointed() { return has_key() ? "bronze.orders" : "silver.orders"; }

  RetainedProject project{keys()};
  const std::vector<std::string> all_rows =
      has_key() ? std::vector<std::string>{"1 3", "3 5"} : std::vector<std::string>{"1 1", "1 3", "2 2", "3 5"};
};

INSTANTIATE_TEST_SUITE_P(, Retention, testing::Bool(), [](const auto& one) { return one.param ? "Key" : "NoKey"; });

TEST_P(Retention, DropsOldFilesWhichAreNotReadOrMergedAgain) {
  EXPECT_EQ(project.retain(1, true).dropped_events, 4);
  const RetentionResult result = project.retain(1);

  EXPECT_EQ(result.dropped_events, 4);
  EXPECT_EQ(result.dropped_files, 2);
  EXPECT_EQ(result.checkpoint_rows, has_key() ? 2 : 3);
  EXPECT_THAT(project.bronze(), ElementsAre("u 3 5"));
  for (const observe::StepReport& step : project.run().steps) EXPECT_EQ(step.status, observe::StepStatus::kUnchanged);
  for (int rebuild = 0; rebuild < 2; ++rebuild) {
    EXPECT_EQ(project.rebuild(), "");
    EXPECT_EQ(project.silver(), all_rows);
  }

  EXPECT_EQ(project.retain().dropped_events, 1);
  project.land(set_value(6, 4, "6"));
  const observe::StepReport merged = project.run().steps[1];
  EXPECT_EQ(merged.rows_written, 1);
  EXPECT_THAT(merged.notes, IsEmpty());
}

TEST_P(Retention, WithNothingToDropReadsNoManifestAndNoRows) {
  project.faults.take_calls();

  EXPECT_EQ(project.retain(5).dropped_files, 0);

  for (const std::string& call : project.faults.take_calls()) {
    EXPECT_THAT(call, testing::AnyOf(testing::StartsWith("load"), HasSubstr("metadata.json"), HasSubstr("/snap-")));
  }
}

TEST_P(Retention, DropsNothingWhileSilverIsBehind) {
  project.take(set_value(6, 4, "6"), {.stage = "bronze"});

  EXPECT_THAT(project.retain(1).notes, ElementsAre(HasSubstr("silver.orders is behind")));
  EXPECT_EQ(project.bronze().size(), 6U);
}

TEST_P(Retention, SilverThatIsRolledBackPastTheDroppedEventsGetsThemFromTheCheckpoint) {
  const auto first = project.load("silver.orders").metadata->snapshots.front().id;
  project.retain(1);

  pipeline::roll_back(project.context(), {project.silver_name, std::to_string(std::to_underlying(first))});
  set_paused(project.context(), project.silver_name, std::nullopt);

  EXPECT_THAT(project.run().steps[1].notes, ElementsAre(HasSubstr("retention has moved to the checkpoint")));
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, BronzeThatAnotherEngineHasRewrittenIsReadWithTheCheckpoint) {
  project.retain(1);
  change_table(project, "bronze.orders", [&](table::TableDraft& bronze) {
    const iceberg::TableMetadata& metadata = bronze.metadata();
    bronze.remove_all_files();
    bronze.add_files({iceberg::plan_scan(project.storage, metadata, {.snapshot = metadata.head()}).files[0].data.file});
  });
  project.land(postgres_event('d', 6, R"({"id":9})"));

  EXPECT_THAT(project.run().steps[1].notes, testing::Contains(HasSubstr("so all of it was read")));
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, AHeldRebuildLeavesTheCheckpoint) {
  project.retain(1);
  const auto checkpoint = table::find_ref(*project.load(checkpointed()).metadata, table::kCheckpointBranch);

  merge::merge_table(project.context(), project.config.tables[0], [](auto) { return false; }, merge::Rebuild{});

  EXPECT_EQ(table::find_ref(*project.load(checkpointed()).metadata, table::kCheckpointBranch), checkpoint);
  EXPECT_EQ(project.rebuild(), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, ACheckpointThatIsGoneOrStaleIsAGap) {
  const std::string branch(table::kCheckpointBranch);
  project.retain(2);
  const auto stale = table::find_ref(*project.load(checkpointed()).metadata, branch);
  project.retain(1);
  const auto right = table::find_ref(*project.load(checkpointed()).metadata, branch);

  change_table(project, checkpointed(), [&](auto& draft) { draft.set_ref(branch, std::nullopt); });
  EXPECT_THAT(project.rebuild(), testing::ContainsRegex("gap: retention dropped 4 events.* is gone"));
  EXPECT_THROW(project.retain(), Error);
  change_table(project, checkpointed(), [&](auto& draft) { draft.set_ref(branch, stale); });
  EXPECT_THAT(project.rebuild(), HasSubstr("is now another"));
  EXPECT_EQ(project.silver(), all_rows);

  change_table(project, checkpointed(), [&](auto& draft) { draft.set_ref(branch, right); });
  EXPECT_EQ(project.rebuild(), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, AnEmptiedSilverIsBuiltFromTheCheckpointButNotByAnotherKey) {
  project.retain();
  change_table(project, "silver.orders", [](auto& draft) { draft.roll_back_to(nullptr); });

  project.define("key: [v]\n");
  EXPECT_THAT(project.errors_of_run(), HasSubstr(has_key() ? "built with the key (id)" : "built with no key"));
  project.define(keys());
  EXPECT_EQ(project.errors_of_run(), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, HoursAreRebuiltOnlyIfNoneOfThemWasDropped) {
  project.retain(1);
  const int64_t hour = hour_stamp(project.clock.now_micros());

  EXPECT_THAT(project.rebuild(merge::HourRange{.first = hour - 1}), HasSubstr(std::format("hours up to {}", hour - 1)));
  EXPECT_EQ(project.rebuild(merge::HourRange{.first = hour}), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, OnlyWhatIsWhollyLeftIsRetracted) {
  const std::string first_run = project.rows({"bronze", "orders"}, {"_run_id"}).front();
  project.clock.advance(std::chrono::hours(1));
  project.folder.write("landing/00003.json", set_value(5, 3, "5") + set_value(6, 4, "6"));
  const std::string last_run = project.run().run_id;
  project.retain(1);

  EXPECT_THAT(project.retract({.run_id = first_run}), HasSubstr("when that run took place"));
  EXPECT_THAT(project.retract({.file = "00001.json"}), HasSubstr("none that remain came from there"));
  EXPECT_THAT(project.retract({.file = "00003.json"}), HasSubstr("may include some of landing/00003.json"));
  EXPECT_EQ(project.retract({.run_id = last_run, .file = "00003.json"}), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, ColumnsAreRenamedAndWidenedInTheCheckpointToo) {
  project.retain();

  project.define(keys() + "schema: [{name: doc, renamed_from: [v]}]\n");
  EXPECT_EQ(project.errors_of_run(), "");
  project.define(keys() + "schema: [{name: doc, type: string}]\n");
  EXPECT_EQ(project.errors_of_run(), "");
  EXPECT_EQ(project.load("silver.orders").metadata->schema().find("doc")->type.kind, iceberg::TypeKind::kString);
  EXPECT_EQ(project.rows(project.silver_name, {"id", "doc"}), all_rows);
  project.define(keys() + "schema: [{name: v, renamed_from: [doc]}]\n");
  EXPECT_EQ(project.errors_of_run(), "");
  project.define(keys());
  EXPECT_EQ(project.rebuild(), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, ATypeThatADroppedValueDoesNotFitIsRefused) {
  project.take(set_value(6, 4, "9007199254740993"));
  project.retain();

  project.define(keys() + "schema: [{name: v, type: double}]\n");

  EXPECT_THAT(project.errors_of_run(), HasSubstr("column `v` cannot change from long to double"));
}

TEST_P(Retention, SurvivesAFaultInEachCall) {
  project.executor = ThreadExecutor(1);
  project.retain(2);
  for (const bool dies : {true, false}) {
    const size_t before = project.bronze().size();
    size_t call = 0;
    // Each failed attempt leaves the tables as they were, until one gets as far as its commit.
    while (project.bronze().size() == before) {
      SCOPED_TRACE(std::format("call {}", ++call));
      dies ? project.faults.fail_from_call(call) : project.faults.fail_call(call, test::When::kAfterEffect);
      try {
        project.retain(dies ? 1 : 0);
      } catch (const Error& error) {
        EXPECT_EQ(error.kind(), ErrorKind::kIo) << error.what();
      }
      project.faults.heal();
      ASSERT_LT(call, 500U);
    }
    EXPECT_GT(call, 20U);
    EXPECT_EQ(project.rebuild(), "");
    EXPECT_EQ(project.silver(), all_rows);
  }
}

TEST_P(Retention, PlansAgainIfARunOvertakesIt) {
  project.catalog.before_commit([&] {
    project.land(postgres_event('d', 6, R"({"id":9})"));
    EXPECT_EQ(project.errors_of_run(), "");
  });

  EXPECT_EQ(project.retain(1).dropped_events, 4);

  EXPECT_THAT(project.bronze(), ElementsAre("d 9 null", "u 3 5"));
  EXPECT_EQ(project.rebuild(), "");
  EXPECT_EQ(project.silver(), all_rows);
}

TEST_P(Retention, ARunWhoseAcceptedRowsAreDroppedIsNotHeldForItsRejectedOnes) {
  project.define(keys() + "max_rejected: 60%\n");
  project.take(postgres_event('d', 6, R"({"id":9})") + "broken\n");
  project.retain();

  pipeline::roll_back(project.context(), {project.silver_name});
  set_paused(project.context(), project.silver_name, std::nullopt);

  EXPECT_EQ(project.run().steps[1].status, observe::StepStatus::kDone);
}

TEST(RetentionWithoutAKey, DropsNothingThatSilverHasLost) {
  RetainedProject project("");
  project.take(set_value(1, 1, "1"));
  change_table(project, "silver.orders", [](auto& draft) { draft.remove_all_files(); });

  EXPECT_THAT(project.retain().notes,
              ElementsAre(HasSubstr("has 0 rows of their time and not 1: `tarn rebuild orders`")));
  EXPECT_EQ(project.rebuild(), "");
  EXPECT_EQ(project.retain().dropped_events, 1);
}

TEST(RetentionWithAKey, KeepsWhatHistoryNeedsWhileItIsOnlySwitchedOffAndWhateverItTracks) {
  RetainedProject project("key: [id]\nhistory: {track: [doc]}\nschema: [{name: doc, type: string}]\n");
  project.take(set_value(1, 1, "1") + set_value(2, 1, "2") + set_value(3, 1, "2") + set_value(4, 1, "3"));
  project.define("key: [id]\n");

  EXPECT_EQ(project.retain().checkpoint_rows, 3);

  project.define("key: [id]\nhistory: true\n");
  EXPECT_THAT(project.run().steps[1].notes, testing::Not(testing::Contains(HasSubstr("lacks versions"))));
  EXPECT_THAT(project.rows({"silver", "orders_history"}, {"v"}), ElementsAre("1", "2", "3"));
}

TEST(RetentionWithAKey, AHistoryThatBeginsAfterItSaysHowFarItReaches) {
  RetainedProject project("key: [id]\n");
  project.take(set_value(1, 1, "1") + set_value(2, 1, "2"));
  project.retain();

  project.define("key: [id]\nhistory: true\n");

  EXPECT_THAT(project.run().steps[1].notes,
              testing::Contains(HasSubstr("lacks versions from before 2024-05-01T11:00:01Z")));
  EXPECT_THAT(project.rows({"silver", "orders_history"}, {"v"}), ElementsAre("2"));
}

TEST(RetentionWithAKey, KeepsOneFullExtractAndWhatChangedBetweenTheOthers) {
  RetainedProject project("key: [id]\nmode: snapshot\nhistory: true\n", "json");
  for (int extract = 0; extract < 5; ++extract) {
    std::string lines;
    for (int id = extract; id < 100; ++id) lines += std::format("{{\"id\":{},\"v\":1}}\n", id);
    project.take(lines);
  }

  EXPECT_EQ(project.retain().checkpoint_rows, /*opened*/ 100 + /*ended*/ 3 + /*the last extract*/ 96 + 1);
}

TEST(RetentionWithAKey, WaitsForTheQuarantinedRowsOfAFullExtract) {
  RetainedProject project("key: [id]\nmode: snapshot\nhistory: true\n", "json");
  project.take("{\"id\":1}\n");
  project.take("{\"id\":2}\nbroken\n");
  project.take("{\"id\":3}\n");

  const RetentionResult result = project.retain();

  EXPECT_EQ(result.dropped_events, 2);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("replay or waive quarantine.orders")));
}

TEST(RetentionWithAKey, ALargeCheckpointIsNotWrittenAgainForAFewEvents) {
  RetainedProject project("key: [id]\n", "json");
  std::string lines;
  for (int id = 0; id <= 100'000; ++id) lines += std::format("{{\"id\":{}}}\n", id);
  project.take(lines);
  project.retain();
  project.take("{\"id\":1}\n");

  project.clock.advance(std::chrono::hours(40));
  EXPECT_THAT(project.retain(40).notes, ElementsAre(HasSubstr("as the checkpoint is large")));
  project.clock.advance(std::chrono::hours(10));
  const RetentionResult result = project.retain(40);
  EXPECT_EQ(result.dropped_events, 1);
  EXPECT_EQ(result.checkpoint_rows, 100'001);
}

}  // namespace
}  // namespace tarn::pipeline
