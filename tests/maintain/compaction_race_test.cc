// Compaction beside other writers, and under faults.

#include "iceberg/row_lineage.h"
#include "maintain/compaction_scene.h"

namespace tarn::maintain {
namespace {

struct RaceScene : CompactionScene {
  explicit RaceScene(table::TableDefinition definition = {}) : CompactionScene(std::move(definition)) {
    append_files(6, 10);
    remove({11});
  }

  Ids all_but(Ids gone) const {
    gone.push_back(11);
    return without(range(0, 60), gone);
  }

  /// How many data files have been written since this was last asked.
  int64_t data_files_written() {
    return std::ranges::count_if(faults.take_calls(), [](const std::string& call) {
      return call.starts_with("create") && call.ends_with(".parquet") && !call.contains("-deletes");
    });
  }
};

TEST(CompactionRace, RowsDeletedBetweenPlanAndCommitStayDeletedAndNothingIsWrittenTwice) {
  for (const int version : {2, 3}) {
    for (const bool is_sorted : {false, true}) {
      RaceScene scene({.sort_by = std::vector<iceberg::SortTerm>(is_sorted ? 1 : 0, {"b"}), .format_version = version});
      scene.append({60});
      scene.append({61});
      scene.catalog.before_commit([&] { scene.remove({0, 12, 61}); });
      scene.catalog.before_commit([&] { scene.remove_equal({33}); });
      scene.catalog.before_commit([&] { scene.remove({60, 59}); });
      scene.data_files_written();
      EXPECT_EQ(scene.compact_table({.effort = Effort::kRoutine}).commits, 1);
      EXPECT_EQ(scene.sorted(), scene.all_but({0, 12, 33, 59}));
      EXPECT_EQ(scene.data_files_written(), 1);
      EXPECT_EQ(std::tuple(scene.total("data-files"), scene.total("delete-files"), scene.total("position-deletes")),
                std::tuple(1, 1, 6));
      EXPECT_THAT(scene.strays(), testing::IsEmpty());
    }
  }
}

TEST(CompactionRace, AlsoInFilesThatAreLargeEnoughToBePackedUndecoded) {
  CompactionScene scene({.format_version = 3});
  scene.append_files(2, 140'000);
  scene.remove({7, 135'000, 140'000});
  scene.catalog.before_commit([&] { scene.remove({8, 139'999, 279'000}); });
  scene.compact_table();
  const auto expected = RaceScene::without(RaceScene::range(0, 280'000), {7, 8, 135'000, 139'999, 140'000, 279'000});
  EXPECT_EQ(scene.in_order(), expected);
  EXPECT_EQ(scene.column_of(scene.plan(), iceberg::row_id_field()), expected);
}

TEST(CompactionRace, ADeletePlannedBeforeACompactionOfItsFilePlansAgain) {
  for (const int version : {2, 3}) {
    RaceScene scene({.format_version = version});
    const table::TableDraft stale = scene.deleting({5});
    scene.compact_table();
    EXPECT_THAT([&] { scene.land(stale); }, test::fails_with(ErrorKind::kConflict, "no longer part of the table"));
    scene.remove({5});
    EXPECT_EQ(scene.sorted(), scene.all_but({5}));
    EXPECT_THAT(scene.strays(), testing::IsEmpty());
  }
}

TEST(CompactionRace, ADeleteLandsAsPlannedAfterACompactionOfOtherFiles) {
  RaceScene scene({.partition_by = {{"id", iceberg::parse_transform("truncate[100]")}}});
  scene.append({100, 101});
  const table::TableDraft planned = scene.deleting({101});
  EXPECT_EQ(scene.compact_table().removed_data_files, 6);
  scene.land(planned);
  RaceScene::Ids expected = scene.all_but({});
  expected.push_back(100);
  EXPECT_EQ(scene.sorted(), expected);
}

TEST(CompactionRace, ARollbackThatBringsARowBackIsNotUndone) {
  RaceScene scene;
  scene.catalog.before_commit([&] {
    table::TableDraft back = scene.draft();
    back.roll_back_to(back.metadata().parent_of(*back.metadata().head()));
    scene.land(back);
  });
  scene.compact_table();
  EXPECT_EQ(scene.sorted(), RaceScene::range(0, 60));
  EXPECT_EQ(scene.total("data-files"), 1);
  EXPECT_THAT(scene.strays(), testing::IsEmpty());
}

TEST(CompactionRace, OfTwoAtOnceOneGivesWay) {
  RaceScene scene;
  scene.catalog.before_commit([&] { scene.compact_table(); });
  EXPECT_EQ(scene.compact_table().commits, 0);
  EXPECT_EQ(scene.sorted(), scene.all_but({}));
  EXPECT_THAT(scene.strays(), testing::IsEmpty());
}

TEST(CompactionRace, RowsOfAFileThatWentWithItsSnapshotsAreNotStoredAgain) {
  RaceScene scene;
  scene.append({60});
  scene.append({61});
  scene.catalog.before_commit([&] {
    const iceberg::SnapshotId planned = scene.current().metadata->head()->id;
    scene.remove({61});
    const catalog::TableCommit expiry{scene.name, {}, {iceberg::RemoveSnapshots{{planned}}}};
    scene.real_catalog->commit({&expiry, 1});
  });
  scene.compact_table();
  EXPECT_EQ(std::pair(scene.total("records"), scene.total("data-files")), (std::pair<int64_t, int64_t>(60, 1)));
  EXPECT_EQ(scene.current().metadata->head()->summary_count("deleted-data-files"), 7);
}

TEST(CompactionRace, AFaultInAnyCallLosesNoRow) {
  for (const test::When when : {test::When::kBeforeEffect, test::When::kAfterEffect}) {
    for (size_t call = 1;; ++call) {
      CompactionScene scene;
      scene.append_files(2, 3);
      scene.remove({1});
      scene.faults.fail_call(call, when);
      try {
        scene.compact_table();
      } catch (const Error& error) {
        ASSERT_EQ(error.kind(), ErrorKind::kIo) << error.what();
      }
      if (!scene.faults.has_struck()) break;
      scene.faults.heal();
      ASSERT_EQ(scene.sorted(), (CompactionScene::Ids{0, 2, 3, 4, 5})) << call;
      scene.compact_table();
      ASSERT_EQ(scene.total("data-files"), 1) << call;
    }
  }
}

}  // namespace
}  // namespace tarn::maintain
