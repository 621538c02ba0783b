// Merges, compactions, expiry and orphan removal, in any order and inside each other's commits, keep every snapshot
// right.

#include <fstream>

#include "pipeline/maintenance.h"
#include "pipeline/random_stream.h"

namespace tarn::pipeline {
namespace {

class InterleavedProject : public test::OrdersProject {
 public:
  InterleavedProject(test::RandomStream& stream, const std::string& keys)
      : OrdersProject(keys), stream_(stream), delivered_(stream.delivery()) {
    clock.sleep(std::chrono::years(200));  // so that every file is old
  }

  bool is_done() const { return landed_ == delivered_.size(); }

  void take_step() {
    switch (stream_.below(8)) {
      case 0: return ingest();
      case 1: return overlap([&] { compact(); }, [&] { merge(); });
      case 2: return overlap([&] { merge(); }, [&] { compact(); });
      case 3: return overlap([&] { stream_.below(2) == 0 ? merge() : compact(); }, [&] { expire(); });
      case 4: return overlap([&] { expire(); }, [&] { stream_.below(2) == 0 ? merge() : tag(); });
      case 5: return remove_orphans();
      default: return merge();
    }
  }

  void merge() {
    land_some();
    ASSERT_EQ(errors_of_run(), "");
  }

  /// Each snapshot's progress says how many of the events it stands for.
  void compare_every_snapshot() {
    const auto& history = config.tables[0].history;
    for (const auto& [snapshot, rows] : rows_by_snapshot({"bronze", "orders"}, {"id", "_op"})) {
      std::vector<std::string> expected;
      for (const test::StreamEvent& event : events_of(snapshot, "events")) {
        expected.push_back(std::format("{} {}", event.op == 't' ? "null" : std::to_string(event.id), event.op));
      }
      ASSERT_EQ(rows, expected) << "bronze, in its order of arrival";
    }
    const auto model_of = [&](const iceberg::Snapshot& snapshot) {
      return test::StreamModel(events_of(snapshot, "bronze-events"), history && history->track.empty());
    };
    for (const auto& [snapshot, rows] : rows_by_snapshot({"silver", "orders"}, {"id", "region", "v", "doc"})) {
      ASSERT_THAT(rows, testing::UnorderedElementsAreArray(model_of(snapshot).rows()));
    }
    for (const auto& [snapshot, rows] : rows_by_snapshot(
             {"silver", "orders_history"}, {"id", "region", "v", "doc", "_valid_from", "_valid_to", "_is_current"})) {
      ASSERT_THAT(rows, testing::UnorderedElementsAreArray(model_of(snapshot).versions()));
    }
  }

 private:
  /// Runs `inner` between the plan and one of the first commits of `outer`.
  void overlap(const std::function<void()>& outer, const std::function<void()>& inner) {
    const auto is_pending = std::make_shared<bool>(true);
    for (int skipped = stream_.below(3); skipped > 0; --skipped) catalog.before_commit({});
    catalog.before_commit([is_pending, &inner] {
      if (std::exchange(*is_pending, false)) inner();
    });
    outer();
    *is_pending = false;
  }

  void land_some() {
    std::string lines;
    for (int count = 1 + stream_.below(5); count > 0 && !is_done(); --count) {
      lines += stream_message(delivered_[landed_++], false);
    }
    if (!lines.empty()) land(lines);
  }

  void ingest() {
    land_some();
    ASSERT_EQ(errors_of_run({.stage = "bronze"}), "");
  }

  void maintain(Maintenance wanted) {
    for (const catalog::TableName& table : real_catalog->list_tables()) {
      if (table.space != project::kOps) wanted.targets.push_back({table});
    }
    for (const auto& step : run_maintenance(config, lake, wanted, executor, observer, http).run.steps) {
      ASSERT_FALSE(step.error) << step.table << ": " << step.error->what();
    }
  }

  void compact() { maintain({.compacts = true, .must_compact = true}); }

  void expire() {
    clock.sleep(std::chrono::minutes(1));
    maintain({.expires = true, .snapshot_age = std::chrono::minutes(stream_.below(3))});
  }

  void remove_orphans() {
    const auto stray = folder.path() / "lake/silver/orders/data/stray.parquet";
    if (!real_catalog->load({"silver", "orders"}) || !std::ofstream(stray)) return;
    maintain({.orphan_age = maintain::kSafeOrphanAge});
    EXPECT_FALSE(std::filesystem::exists(stray));
  }

  void tag() {
    const auto silver = real_catalog->load({"silver", "orders"});
    if (!silver || silver->metadata->snapshots.empty()) return;
    table::TableDraft draft(*silver);
    const auto& snapshots = silver->metadata->snapshots;
    draft.set_ref("kept", iceberg::SnapshotRef{snapshots[stream_.below(snapshots.size())].id, true});
    table::commit(lake, {draft});
  }

  std::span<const test::StreamEvent> events_of(const iceberg::Snapshot& snapshot, const std::string& key) const {
    return std::span(delivered_).first(snapshot.summary_count("tarn.progress." + key).value_or(0));
  }

  std::vector<std::pair<iceberg::Snapshot, std::vector<std::string>>> rows_by_snapshot(
      const catalog::TableName& name, const std::vector<std::string>& columns) {
    std::vector<std::pair<iceberg::Snapshot, std::vector<std::string>>> all;
    const auto table = real_catalog->load(name);
    if (!table) return all;
    for (const iceberg::Snapshot& snapshot : table->metadata->snapshots) {
      all.emplace_back(snapshot, rows_at(*table->metadata, &snapshot, columns));
    }
    return all;
  }

  test::RandomStream& stream_;
  std::vector<test::StreamEvent> delivered_;
  size_t landed_ = 0;
};

TEST(InterleavedUpkeep, EveryLiveSnapshotEqualsTheModel) {
  for (int seed = 1; seed <= 12; ++seed) {
    const test::StreamShape shape{.events = 40,
                                  .keys = 4 + seed,
                                  .truncates = seed % 3 / 2,
                                  .has_unchanged = seed % 4 == 0,
                                  .has_history = seed % 2 == 0,
                                  .format_version = 2 + seed / 2 % 2};
    test::RandomStream stream(seed, shape);
    const std::string keys = random_table_keys(stream, shape);
    SCOPED_TRACE(std::format("seed {}\n{}", seed, keys));
    InterleavedProject project(stream, keys);
    for (int step = 1; !project.is_done(); ++step) {
      ASSERT_NO_FATAL_FAILURE(project.take_step()) << "step " << step;
      if (step % 3 != 0) continue;
      ASSERT_NO_FATAL_FAILURE(project.compare_every_snapshot()) << "step " << step;
    }
    ASSERT_NO_FATAL_FAILURE(project.merge());
    ASSERT_NO_FATAL_FAILURE(project.compare_every_snapshot());
  }
}

}  // namespace
}  // namespace tarn::pipeline
