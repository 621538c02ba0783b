#include "table/progress.h"

#include "table/commit_fixture.h"

namespace tarn::table {
namespace {

using test::fails_with;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Pair;

struct TableProgress : CommitFixture {
  /// Leaves the properties to the copy of the progress.
  TableProgress() {
    foreign_commit({iceberg::RemoveProperties{
        {"write.metadata.delete-after-commit.enabled", "write.metadata.previous-versions-max"}}});
  }

  Progress progress() { return progress_of(*table().metadata); }

  iceberg::SnapshotId advance_to(const std::string& offset) {
    return land(adding_with_progress("file " + offset, offset)).metadata->head()->id;
  }

  static Progress at(const std::string& offset) { return {{"offset", offset}}; }
};

TEST_F(TableProgress, CommitsWithTheDataAndIsCarriedByLaterSnapshots) {
  EXPECT_THAT(progress(), IsEmpty());
  advance_to("1");
  const auto metadata = land(adding("b")).metadata;
  EXPECT_EQ(metadata->head()->summary.at("tarn.progress.offset"), "1");
  EXPECT_THAT(metadata->properties, ElementsAre(Pair("tarn.progress.offset", "1")));
  EXPECT_EQ(progress(), at("1"));
}

TEST_F(TableProgress, ANewValueAloneMakesAnEmptyAppendAndTheSameValueNothing) {
  advance_to("1");
  TableDraft moved = draft();
  moved.set_progress(at("1"));
  EXPECT_FALSE(moved.has_changes());
  moved.set_progress(at("2"));

  const auto metadata = land(moved).metadata;
  EXPECT_EQ(metadata->snapshots.size(), 2U);
  EXPECT_EQ(metadata->head()->operation(), "append");
  EXPECT_THAT(rows(), ElementsAre("file 1"));
  EXPECT_EQ(progress(), at("2"));
}

TEST_F(TableProgress, IsReplacedWholeAndCanBeCleared) {
  advance_to("1");
  TableDraft other = draft();
  other.set_progress({{"lsn", "9"}});
  EXPECT_THAT(land(other).metadata->properties, ElementsAre(Pair("tarn.progress.lsn", "9")));

  TableDraft cleared = draft();
  cleared.set_progress({});
  EXPECT_THAT(land(cleared).metadata->properties, IsEmpty());
  EXPECT_THAT(progress(), IsEmpty());
}

TEST_F(TableProgress, SurvivesOtherEnginesSnapshotsAndExpiry) {
  advance_to("1");
  foreign_append("x");
  foreign_append("y");
  EXPECT_EQ(progress(), at("1"));
  expire_all_but_head();
  EXPECT_EQ(progress(), at("1"));
  EXPECT_EQ(land(adding("b")).metadata->head()->summary.at("tarn.progress.offset"), "1");
}

TEST_F(TableProgress, SurvivesAnExpiryThatClearsTheParentsId) {
  advance_to("1");
  iceberg::Snapshot orphaned = foreign_snapshot("x", table().metadata->head());
  orphaned.parent_id.reset();
  foreign_publish(orphaned);
  expire_all_but_head();
  EXPECT_EQ(progress(), at("1"));
}

TEST_F(TableProgress, OurRollbackRewindsItAndItsCopy) {
  const iceberg::SnapshotId first = advance_to("1");
  advance_to("2");
  land(setting_ref("main", first));
  EXPECT_EQ(progress(), at("1"));
  foreign_append("x");
  expire_all_but_head();
  EXPECT_EQ(progress(), at("1"));
}

TEST_F(TableProgress, AnotherEnginesRollbackRewindsIt) {
  const iceberg::SnapshotId first = advance_to("1");
  advance_to("2");
  foreign_commit({iceberg::SetSnapshotRef{"main", {first}}});
  EXPECT_EQ(progress(), at("1"));
}

TEST_F(TableProgress, AnIntactAncestryWithoutAnyHasNoneWhateverTheCopySays) {
  foreign_append("x");
  const iceberg::SnapshotId before_any = table().metadata->head()->id;
  advance_to("1");
  foreign_commit({iceberg::SetSnapshotRef{"main", {before_any}}});
  EXPECT_THAT(progress(), IsEmpty());
}

TEST_F(TableProgress, ATableThatAnotherEngineStartedAfreshHasNone) {
  advance_to("1");
  foreign_publish(foreign_snapshot("x", nullptr));
  EXPECT_THAT(progress(), IsEmpty());
}

TEST_F(TableProgress, ABranchDoesNotAdvanceMain) {
  advance_to("1");
  TableDraft held = adding_with_progress("b", "2");
  held.set_branch("held");
  const auto metadata = land(held).metadata;
  EXPECT_EQ(progress_at(*metadata, metadata->head("held")), at("2"));
  EXPECT_THAT(metadata->properties, ElementsAre(Pair("tarn.progress.offset", "1")));
  EXPECT_EQ(progress(), at("1"));
}

TEST_F(TableProgress, ACycleOfParentsFallsBackOnTheCopy) {
  const iceberg::SnapshotId id{1};
  const iceberg::TableMetadata corrupt{.properties = {{"tarn.progress.offset", "1"}}, .snapshots = {{id, id}}};
  EXPECT_EQ(progress_at(corrupt, corrupt.snapshot(id)), at("1"));
}

TEST(ProgressCount, IsZeroIfAbsentAndAnErrorIfNoNumber) {
  EXPECT_EQ(progress_count({{"n", "5000000000"}}, "n"), 5'000'000'000);
  EXPECT_EQ(progress_count({}, "n"), 0);
  EXPECT_THAT([] { progress_count({{"n", "5x"}}, "n"); }, fails_with(ErrorKind::kInvalidData, "tarn.progress.n"));
}

}  // namespace
}  // namespace tarn::table
