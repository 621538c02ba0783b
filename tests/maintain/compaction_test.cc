#include "iceberg/row_lineage.h"
#include "maintain/compaction_scene.h"
#include "maintain/file_rewrite.h"
#include "table/write_settings.h"

namespace tarn::maintain {
namespace {

using Scene = CompactionScene;
using testing::IsEmpty;
using testing::SizeIs;

TEST(Compaction, PacksSmallFilesOnceAndAppliesAllThreeKindsOfDelete) {
  Scene scene;
  scene.append_files(6, 10);
  scene.remove({3, 14});
  scene.remove_equal({25, 26});
  table::TableDraft upgrade = scene.draft();
  upgrade.set_format_version(3);
  scene.land(upgrade);
  scene.remove({4, 47});
  const Scene::Ids rows = scene.in_order();
  const Scene::Ids row_ids = scene.column_of(scene.plan(), iceberg::row_id_field());
  const Scene::Ids updated = scene.column_of(scene.plan(), iceberg::last_updated_field());
  ASSERT_THAT(rows, SizeIs(54));

  const CompactionResult foreseen = scene.compact_table({.is_dry_run = true});
  const CompactionResult result = scene.compact_table();
  EXPECT_EQ(std::tuple(result.removed_data_files, result.added_data_files, result.commits), std::tuple(6, 1, 1));
  EXPECT_EQ(
      std::tuple(foreseen.removed_data_files, foreseen.removed_delete_files, foreseen.removed_bytes, foreseen.commits),
      std::tuple(6, result.removed_delete_files, result.removed_bytes, 0));
  EXPECT_EQ(scene.in_order(), rows);
  EXPECT_EQ(scene.column_of(scene.plan(), iceberg::row_id_field()), row_ids);
  EXPECT_EQ(scene.column_of(scene.plan(), iceberg::last_updated_field()), updated);
  EXPECT_EQ(scene.total("delete-files"), 0);
  EXPECT_EQ(scene.current().metadata->head()->operation(), "replace");
  EXPECT_EQ(scene.plan().manifests_read, 1);
  EXPECT_EQ(scene.compact_table().commits, 0);
}

TEST(Compaction, LeavesAFullFileAndGathersItsDeletes) {
  for (const int version : {2, 3}) {
    Scene scene({.format_version = version});
    scene.append(Scene::range(0, 5000));
    const iceberg::ManifestEntry full = scene.plan().files[0].data;
    scene.append(Scene::range(5000, 10));
    scene.append(Scene::range(5010, 10));
    scene.remove({1, 5001});
    scene.remove({2});
    scene.remove_equal({3, 5011});
    scene.compact_table({.target_file_size_bytes = full.file.size_bytes});

    EXPECT_EQ(scene.sorted(), Scene::without(Scene::range(0, 5020), {1, 2, 3, 5001, 5011}));
    const iceberg::ScanPlan files = scene.plan();
    ASSERT_THAT(files.files, SizeIs(2));
    EXPECT_EQ(files.files[0].data.file, full.file);
    EXPECT_EQ(std::tuple(files.files[0].data.sequence_number, files.files[0].data.file_sequence_number),
              std::tuple(full.sequence_number, full.file_sequence_number));
    EXPECT_EQ(std::tuple(scene.total("delete-files"), scene.total("position-deletes"), scene.total("equality-deletes")),
              std::tuple(1, 3, 0));
    EXPECT_EQ(scene.compact_table({.target_file_size_bytes = full.file.size_bytes}).commits, 0);
  }
}

TEST(Compaction, DropsDeletesThatAnotherEngineLeftDangling) {
  Scene scene;
  scene.append(Scene::range(0, 5000));
  scene.append(Scene::range(5000, 10));
  scene.remove({1, 5001});
  table::TableDraft foreign = scene.draft();
  foreign.remove_file(scene.plan().files[1].data.file.path);
  scene.land(foreign);
  ASSERT_EQ(scene.total("position-deletes"), 2);
  EXPECT_EQ(
      scene.compact_table({.target_file_size_bytes = scene.plan().files[0].data.file.size_bytes}).removed_data_files,
      0);
  EXPECT_EQ(scene.total("position-deletes"), 1);
  EXPECT_EQ(scene.sorted(), Scene::without(Scene::range(0, 5000), {1}));
}

TEST(Compaction, EndsFilesNearTheTargetAndCommitsInParts) {
  Scene scene({.partition_by = {{"a", iceberg::parse_transform("truncate[250]")}}});
  scene.append_files(30, 4000);
  constexpr int64_t kTarget = 64 * kKiB;
  const CompactionResult result = scene.compact_table({.target_file_size_bytes = kTarget, .least_part_bytes = 1});
  EXPECT_THAT(result.commits, testing::AllOf(testing::Ge(4), testing::Le(12)));
  EXPECT_EQ(scene.sorted(), Scene::range(0, 120'000));
  EXPECT_LE(scene.total("data-files"), scene.total("files-size") / (kTarget * 3 / 4) + 4);
  for (const iceberg::ScanFile& file : scene.plan().files) EXPECT_LE(file.data.file.size_bytes, kTarget * 3 / 2);
}

TEST(Compaction, SortsMoreThanMemoryHoldsIntoFilesThatDoNotOverlap) {
  Scene scene({.format_version = 3});
  scene.append_files(5, 12'000);
  table::TableDraft evolved = scene.draft();
  evolved.set_layout({}, std::vector<iceberg::SortTerm>{{"a", true}, {"b"}});
  scene.land(evolved);
  Scene::Ids expected = scene.in_order();
  std::ranges::stable_sort(expected, {}, [](int64_t id) { return std::pair(-Scene::a_of(id), Scene::b_of(id)); });

  scene.project.memory_limit_bytes = 8 * kMiB;
  scene.compact_table({.target_file_size_bytes = 128 * kKiB});
  EXPECT_EQ(scene.in_order(), expected);
  EXPECT_EQ(scene.column_of(scene.plan(), iceberg::row_id_field()), expected);
  EXPECT_GT(scene.total("data-files"), 1);
  for (const iceberg::ScanFile& file : scene.plan().files) EXPECT_EQ(file.data.file.sort_order_id, 1);
  EXPECT_EQ(scene.compact_table({.target_file_size_bytes = 128 * kKiB}).commits, 0);
}

TEST(Compaction, ZOrderLetsAFilterOnEitherColumnSkipMostFiles) {
  Scene scene;
  scene.append_files(4, 16'000);
  const CompactionRequest request{.z_order = {"id", "B"}, .target_file_size_bytes = 8 * kKiB};
  scene.compact_table(request);
  EXPECT_EQ(scene.sorted(), Scene::range(0, 64'000));
  const auto metadata = scene.current().metadata;
  for (const auto& [field, value] : {std::pair(1, int64_t{9000}), std::pair(3, int64_t{700})}) {
    const iceberg::Filter equal{iceberg::FilterOp::kEqual, iceberg::FieldId{field}, {value}};
    const auto opened =
        iceberg::plan_scan(scene.real_storage, *metadata, {.snapshot = metadata->head(), .filter = equal});
    EXPECT_LT(std::ssize(opened.files) * 3, scene.total("data-files")) << field;
  }
  EXPECT_EQ(scene.compact_table(request).commits, 0);
  EXPECT_THAT([&] { scene.compact_table({.z_order = {"id", "c"}}); },
              test::fails_with(ErrorKind::kUsage, "cannot Z-order by"));
}

TEST(Compaction, MovesFilesOfAnEarlierSpecIntoTodaysPartitionsOnlyWhenAsked) {
  Scene scene;
  scene.append_files(9, 100);
  table::TableDraft evolved = scene.draft();
  evolved.set_layout(std::vector<iceberg::PartitionTerm>{{"id", iceberg::parse_transform("bucket[3]")}}, {});
  scene.land(evolved);
  EXPECT_EQ(scene.compact_table({.effort = Effort::kRoutine}).commits, 0);
  scene.catalog.before_commit([&] { scene.remove({5, 777}); });
  scene.compact_table();
  EXPECT_EQ(scene.sorted(), Scene::without(Scene::range(0, 900), {5, 777}));
  ASSERT_THAT(scene.plan().files, SizeIs(3));
  for (const iceberg::ScanFile& file : scene.plan().files) EXPECT_EQ(file.data.file.spec_id, 1);
}

TEST(Compaction, GivesALoneFileItsBloomFilterAndRecompressesItOnceItIsCold) {
  Scene scene;
  scene.append(Scene::range(0, 20'000));
  const auto set = [&](std::string key, std::string value) {
    table::TableDraft changed = scene.draft();
    changed.set_properties({{std::move(key), std::move(value)}});
    scene.land(changed);
  };
  const auto chunk_has_filter = [&](int column) {
    const auto footer =
        parquet::ReadMetaData(table::open_for_arrow(scene.real_storage, scene.plan().files[0].data.file.path));
    return footer->RowGroup(0)->ColumnChunk(column)->bloom_filter_offset().has_value();
  };
  set(std::string(table::kBloomFilterPrefix) + "a", "true");
  EXPECT_EQ(scene.compact_table().commits, 1);
  EXPECT_EQ(std::pair(chunk_has_filter(0), chunk_has_filter(1)), std::pair(false, true));

  set(std::string(table::kRecompressAfterProperty), "3600000");
  set("write.parquet.compression-codec", "uncompressed");
  EXPECT_EQ(scene.compact_table().commits, 0);
  scene.clock.sleep(std::chrono::years(200));
  const int64_t warm_bytes = scene.total("files-size");
  EXPECT_EQ(scene.compact_table().commits, 1);
  EXPECT_LE(scene.total("files-size"), warm_bytes);
  EXPECT_EQ(scene.compact_table().commits, 0);
}

TEST(Compaction, RoutinelyWaitsForManyFilesAndLeavesAHeavyOne) {
  Scene scene;
  Scene::Ids scattered = Scene::range(1000, 500'000);
  for (int64_t& id : scattered) id = id * id * 7 % 10'000'000'019;
  scene.append(scattered);
  ASSERT_GT(scene.total("files-size"), 8 * 256 * kKiB);
  scene.append_files(7, 10);
  EXPECT_EQ(scene.compact_table({.effort = Effort::kRoutine}).commits, 0);
  scene.append({70});
  EXPECT_EQ(scene.compact_table({.effort = Effort::kRoutine}).removed_data_files, 8);
}

TEST(Compaction, RoutinelyLeavesTheTwoHalvesOfAnEarlierOne) {
  Scene scene;
  for (const int64_t id : {100, 101}) {
    table::TableDraft next = scene.draft();
    auto files = scene.write(next.metadata(), {id});
    files.at(0).size_bytes = 115 * kMiB;
    next.add_files(std::move(files));
    scene.land(std::move(next));
  }
  scene.append_files(8, 10);
  EXPECT_EQ(scene.compact_table({.effort = Effort::kRoutine}).removed_data_files, 8);
}

TEST(Compaction, KeepsBronzesOrderAndStaysOnEachSideOfTheWatermark) {
  Scene scene({.partition_by = {{"id", iceberg::parse_transform("truncate[100]")}}});
  for (const int64_t id : {3, 1, 101, 102, 2, 0, 9, 8, 7}) scene.append({id});
  scene.compact_table({.merged_sequence_number = 6});
  EXPECT_EQ(scene.in_order(), (Scene::Ids{3, 1, 101, 102, 2, 0, 9, 8, 7}));
  Scene::Ids sequence_numbers;
  for (const iceberg::ScanFile& file : scene.plan().files) sequence_numbers.push_back(file.data.sequence_number);
  EXPECT_EQ(sequence_numbers, (Scene::Ids{2, 4, 6, 9}));
}

TEST(Compaction, RewritingWithoutSomeRowsKeepsTheRestInPlace) {
  Scene scene({.format_version = 3});
  scene.append_files(3, 3);
  scene.remove({3});
  scene.remove_equal({7});
  const iceberg::ScanPlan before = scene.plan();
  table::TableDraft draft = scene.draft();
  table::WrittenFiles written(scene.storage);
  rewrite_without(scene.context(),
                  std::vector<table::RowsToDelete>{{&before.files[0], {0, 1, 2}}, {&before.files[1], {1}}}, draft,
                  written);
  written.release();
  scene.land(draft);
  EXPECT_EQ(scene.in_order(), (Scene::Ids{5, 6, 8}));
  EXPECT_EQ(scene.column_of(scene.plan(), iceberg::row_id_field()), (Scene::Ids{5, 6, 8}));
  EXPECT_EQ(std::pair(scene.total("records"), scene.total("equality-deletes")), (std::pair<int64_t, int64_t>(4, 0)));
}

}  // namespace
}  // namespace tarn::maintain
