#include "table/commit.h"

#include <algorithm>
#include <chrono>
#include <string>

#include "base/executor.h"
#include "table/commit_fixture.h"

namespace tarn::table {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

using Commits = CommitFixture;

TEST_F(Commits, ANewTableWithoutFilesIsOnlyItsDefinition) {
  EXPECT_THAT(table().metadata->snapshots, IsEmpty());
  EXPECT_EQ(table().metadata->location, location_of(orders));
  EXPECT_EQ(files().size(), 1U);
}

TEST_F(Commits, ATableAndItsFirstRowsArriveTogether) {
  const catalog::Table created = land(adding("a", creation(side)));
  EXPECT_THAT(rows_of(load("silver.side")), ElementsAre("a"));
  EXPECT_THAT(created.metadata->metadata_log, IsEmpty());
}

TEST_F(Commits, FilesAreRemovedOneByOneOrAllAtOnce) {
  append("a");
  append("b");
  TableDraft overwrite = adding("c");
  overwrite.remove_file(path_of("a"));
  EXPECT_EQ(land(overwrite).metadata->head()->operation(), "overwrite");
  EXPECT_THAT(rows(), ElementsAre("b", "c"));

  TableDraft rewrite = adding("bc");
  rewrite.remove_all_files();
  rewrite.mark_as_rewrite();
  EXPECT_EQ(land(rewrite).metadata->head()->operation(), "replace");
  EXPECT_THAT(rows(), ElementsAre("bc"));
  EXPECT_THAT(orphans(), IsEmpty());
}

TEST_F(Commits, ATableWithNoSnapshotMayBeReplaced) {
  TableDraft replacement = draft();
  replacement.remove_all_files();
  EXPECT_FALSE(replacement.has_changes());
  land(adding("a", replacement));
  EXPECT_THAT(rows(), ElementsAre("a"));
}

TEST_F(Commits, AnAnnotationStaysOnItsOwnSnapshot) {
  TableDraft annotated = adding("a");
  annotated.annotate("tarn.run-id", "7");
  EXPECT_THAT(land(annotated).metadata->head()->summary, testing::Contains(Pair("tarn.run-id", "7")));
  EXPECT_FALSE(land(adding("b")).metadata->head()->summary.contains("tarn.run-id"));
}

TEST_F(Commits, NothingToDoTouchesNothingAndAsksNoGate) {
  const TableDraft idle = draft();
  faults.take_calls();
  const auto tables = commit(lake, {idle}, [](auto) { return false; });
  EXPECT_EQ(tables.value().at(0).metadata_location, idle.base()->metadata_location);
  EXPECT_THAT(faults.take_calls(), IsEmpty());
}

TEST_F(Commits, AnIdleDraftIsLeftOutButKeepsItsPlaceInTheResult) {
  const auto tables = commit(lake, {draft(), adding("a", creation(side))}).value();
  EXPECT_EQ(tables.at(0).name, orders);
  EXPECT_THAT(rows_of(tables.at(1)), ElementsAre("a"));
  EXPECT_THAT(table().metadata->metadata_log, IsEmpty());
}

TEST_F(Commits, EveryFileIsSyncedBeforeReadersCanSeeIt) {
  const TableDraft one = adding("a");
  Names rows_during_sync = {"no sync"};
  faults.fail_if([&](std::string_view call) {
    if (call == "sync") rows_during_sync = rows();
    return false;
  });
  land(one);
  EXPECT_EQ(faults.take_calls().back(), "sync");
  EXPECT_THAT(rows_during_sync, IsEmpty());
}

TEST_F(Commits, TwoAppendsBothLandAndTheRefusedAttemptLeavesNothing) {
  catalog.before_commit([&] { append("theirs"); });
  append("ours");
  EXPECT_THAT(rows(), ElementsAre("theirs", "ours"));
  EXPECT_THAT(orphans(), IsEmpty());
  EXPECT_EQ(clock.sleeps().size(), 1U);
}

TEST_F(Commits, AppendsFromManyThreadsAllLand) {
  ThreadExecutor(4).run(8, [&](size_t writer) { append(std::to_string(writer)); });
  EXPECT_THAT(rows(), testing::UnorderedElementsAre("0", "1", "2", "3", "4", "5", "6", "7"));
  EXPECT_THAT(orphans(), IsEmpty());
}

TEST_F(Commits, AWriterThatAlwaysLosesGivesUpAndCleansUp) {
  for (int rival = 0; rival < 30; ++rival) catalog.before_commit([this, rival] { append(std::to_string(rival)); });
  EXPECT_THAT([&] { append("ours"); }, fails_with(ErrorKind::kConflict, "refused 20 times"));
  EXPECT_EQ(rows().size(), 20U);
  EXPECT_THAT(orphans(), IsEmpty());
  EXPECT_LT(std::ranges::max(clock.sleeps()), std::chrono::seconds(3));
}

TEST_F(Commits, TheGateSeesWhatReadersDoNotYet) {
  append("a");
  const auto gate = [&](std::span<const catalog::Table> staged) {
    EXPECT_THAT(rows_of(staged[0]), ElementsAre("a", "b"));
    EXPECT_THAT(rows_of(staged[1]), ElementsAre("s"));
    EXPECT_THAT(rows(), ElementsAre("a"));
    EXPECT_FALSE(catalog.load(side));
    return true;
  };
  EXPECT_TRUE(commit(lake, {adding("b"), adding("s", creation(side))}, gate));
  EXPECT_THAT(rows(), ElementsAre("a", "b"));
}

TEST_F(Commits, WhatAGateRefusesIsHeldOnABranchThatStartsFromMain) {
  append("a");
  const auto refusing = [](auto) { return false; };
  const auto held_rows = [&] {
    iceberg::TableMetadata metadata = *table().metadata;
    metadata.refs.at("main") = metadata.refs.at("held");
    return rows_of({orders, "", std::make_shared<const iceberg::TableMetadata>(metadata)});
  };
  EXPECT_FALSE(commit(lake, {adding_with_progress("b", "1"), adding("s", creation(side))}, refusing));
  EXPECT_THAT(held_rows(), ElementsAre("a", "b"));
  EXPECT_FALSE(commit(lake, {adding_with_progress("c", "2")}, refusing));
  EXPECT_THAT(held_rows(), ElementsAre("a", "c"));

  const auto before = files();
  EXPECT_FALSE(commit(lake, {adding_with_progress("c again", "2"), adding("s", creation(side))}, refusing));
  EXPECT_EQ(files(), before);
  EXPECT_THAT(rows(), ElementsAre("a"));
  EXPECT_THAT(progress_of(*table().metadata), IsEmpty());
  EXPECT_FALSE(catalog.load(side));
}

TEST_F(Commits, AGateThatThrowsLeavesNoTrace) {
  append("a");
  const auto before = files();
  const auto broken = [](auto) -> bool { throw Error(ErrorKind::kSql, "bad check"); };
  EXPECT_THAT([&] { commit(lake, {adding("c")}, broken); }, fails_with(ErrorKind::kSql, "bad check"));
  EXPECT_EQ(files(), before);
  EXPECT_THAT(progress_of(*table().metadata), IsEmpty());
}

TEST_F(Commits, TheGateIsAskedAgainAboutWhatWillReallyLand) {
  std::vector<Names> seen;
  catalog.before_commit([&] { append("theirs"); });
  commit(lake, {adding("ours")}, [&](std::span<const catalog::Table> staged) {
    seen.push_back(rows_of(staged[0]));
    return true;
  });
  EXPECT_THAT(seen, ElementsAre(Names{"ours"}, Names{"theirs", "ours"}));
}

TEST_F(Commits, ABranchStartsFromMainAndLeavesItAlone) {
  append("a");
  for (const char* name : {"b", "c"}) {
    TableDraft held = adding(name);
    held.set_branch("held");
    land(held);
  }
  append("d");
  EXPECT_THAT(rows("held"), ElementsAre("a", "b", "c"));
  EXPECT_THAT(rows(), ElementsAre("a", "d"));
}

TEST_F(Commits, ABranchIsResetAndWrittenInOneCommitAndKeepsItsRetention) {
  land(setting_ref("held", append("a")));
  const iceberg::SnapshotId main_head = append("b");
  TableDraft held = adding("c");
  held.set_ref("held", iceberg::SnapshotRef{.snapshot_id = main_head, .min_snapshots_to_keep = 3});
  held.set_branch("held");
  EXPECT_EQ(land(held).metadata->refs.at("held").min_snapshots_to_keep, 3);
  EXPECT_THAT(rows("held"), ElementsAre("a", "b", "c"));
}

TEST_F(Commits, ATagStaysPutTakesNoCommitsAndCanBeDropped) {
  land(setting_ref("v1", append("a"), true));
  append("b");
  EXPECT_THAT(rows("v1"), ElementsAre("a"));

  TableDraft onto_tag = adding("c");
  onto_tag.set_branch("v1");
  EXPECT_THAT([&] { land(onto_tag); }, fails_with(ErrorKind::kUsage, "`v1` is a tag"));
  EXPECT_THAT(orphans(), IsEmpty());

  TableDraft drop = draft();
  drop.set_ref("v1", std::nullopt);
  EXPECT_FALSE(land(drop).metadata->refs.contains("v1"));
}

TEST_F(Commits, ACopiedLakeLeavesNoFileInTheOriginal) {
  std::filesystem::copy(folder.path() / "lake", folder.path() / "copy", std::filesystem::copy_options::recursive);
  const auto copy = catalog::open_sqlite_catalog(folder.path() / "copy/catalog.db", "test", storage, clock, ids);
  const auto before = files();
  EXPECT_THAT([&] { commit({storage, *copy, clock, ids}, {adding("a")}); }, fails_with(ErrorKind::kIo, "copied"));
  EXPECT_EQ(files(), before);
}

TEST_F(Commits, AStepIsPlannedAgainAfterAConflict) {
  int plans = 0;
  catalog.before_commit([&] { land(adding_with_progress("theirs", "1")); });
  replan_on_conflict(lake, [&] {
    ++plans;
    const int64_t offset = progress_count(progress_of(*table().metadata), "offset");
    land(adding_with_progress("ours", std::to_string(offset + 1)));
  });
  EXPECT_EQ(plans, 2);
  EXPECT_THAT(rows(), ElementsAre("theirs", "ours"));
  EXPECT_THAT(progress_of(*table().metadata), ElementsAre(Pair("offset", "2")));
}

TEST_F(Commits, PlanningAgainHasAnEndAndIsOnlyForConflicts) {
  for (const auto& [kind, expected_plans] : {std::pair(ErrorKind::kConflict, 16), {ErrorKind::kIo, 1}}) {
    int plans = 0;
    const auto step = [&] {
      ++plans;
      throw Error(kind, "no luck");
    };
    EXPECT_THAT([&] { replan_on_conflict(lake, step); }, fails_with(kind, "no luck"));
    EXPECT_EQ(plans, expected_plans);
  }
}

}  // namespace
}  // namespace tarn::table
