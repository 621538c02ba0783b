// Silver and history depend on which events happened, not on their order, batching or repetition.

#include <map>
#include <optional>
#include <span>

#include "ingest/ingest.h"
#include "merge/merge.h"
#include "pipeline/random_stream.h"

namespace tarn::pipeline {
namespace {

using test::RandomStream;
using test::StreamEvent;
using test::StreamShape;

/// A project that is held against the model after each merge.
class ModelledProject : public test::OrdersProject {
 public:
  using OrdersProject::OrdersProject;

  /// Bare steps leave out the run's record in `ops`, which costs as much as the merge.
  void merge_and_compare(std::span<const StreamEvent> arrived, bool as_whole_run) {
    const observe::RunReport report =
        as_whole_run ? run()
                     : observe::RunReport{.steps = {ingest(), merge::merge_table(context(), config.tables[0], {})}};
    for (const observe::StepReport& step : report.steps) ASSERT_FALSE(step.error) << step.error->what();
    ASSERT_NO_FATAL_FAILURE(test::expect_tables_of(*this, arrived));
    compare_keys(report.steps[1].rows_deleted);
  }

  observe::StepReport ingest() { return ingest::ingest_table(context(), config.tables[0]); }

 private:
  observe::RunContext context() {
    return {config, lake, executor, observer, std::format("step-{}", ++steps_), clock.now_micros()};
  }

  /// A key that stays keeps its row id, and the others are reported as deleted.
  void compare_keys(int64_t rows_deleted) {
    std::map<std::string, std::string> now;
    for (const std::string& row : rows({"silver", "orders"}, {"id", "_row_id"}))
      now[row.substr(0, row.find(' '))] = row;
    int64_t gone = 0;
    for (const auto& [id, row] : row_ids_) {
      const auto found = now.find(id);
      gone += found == now.end() ? 1 : 0;
      ASSERT_TRUE(found == now.end() || found->second == row) << row << " became " << found->second;
    }
    EXPECT_EQ(rows_deleted, gone);
    row_ids_ = std::move(now);
  }

  int steps_ = 0;
  std::map<std::string, std::string> row_ids_;  // by key; all null in v2
};

void expect_the_model(uint64_t seed, const StreamShape& shape) {
  RandomStream stream(seed, shape);
  const std::string keys = random_table_keys(stream, shape);
  SCOPED_TRACE(std::format("seed {}\n{}", seed, keys));
  ModelledProject project(keys);
  project.config.memory_limit_bytes = shape.memory_limit_bytes;
  const bool as_whole_runs = seed % 11 == 0;
  const bool is_mysql = !shape.has_unchanged && stream.below(2) == 0;
  const std::vector<StreamEvent> delivered = stream.delivery();
  auto& history = project.config.tables[0].history;
  const auto declared_history = history;

  std::string lines;
  for (size_t i = 0; i < delivered.size(); ++i) {
    lines += stream_message(delivered[i], is_mysql);
    if (stream.below(delivered.size()) >= shape.files) continue;
    project.land(std::exchange(lines, ""));
    const int what_follows = stream.below(5);
    if (what_follows == 1) {
      project.ingest();
    } else if (what_follows > 1) {
      history = stream.below(10) == 0 ? std::nullopt : declared_history;
      ASSERT_NO_FATAL_FAILURE(project.merge_and_compare(std::span(delivered).first(i + 1), as_whole_runs));
    }
  }
  project.land(lines);
  history = declared_history;
  ASSERT_NO_FATAL_FAILURE(project.merge_and_compare(delivered, as_whole_runs));
  const auto old_keys = std::ranges::count_if(delivered, [](const StreamEvent& one) { return one.old_id.has_value(); });
  EXPECT_EQ(std::ssize(project.bronze()), std::ssize(delivered) + old_keys);
}

void expect_the_model_for_seeds(int first, int count, StreamShape shape) {
  for (int seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    shape.keys = 2 + seed % 20;
    shape.truncates = seed % 3;
    shape.format_version = 2 + seed % 7 % 2;
    expect_the_model(seed, shape);
  }
}

TEST(Shuffle, AnyOrderRepetitionAndBatchingGivesTheModelsTable) { expect_the_model_for_seeds(1, 60, {}); }

TEST(Shuffle, AlsoWithHistory) { expect_the_model_for_seeds(201, 60, {.has_history = true}); }

TEST(Shuffle, AlsoWithUnchangedCells) { expect_the_model_for_seeds(301, 40, {.has_unchanged = true}); }

TEST(Shuffle, AlsoWithHistoryAndUnchangedCells) {
  expect_the_model_for_seeds(401, 60, {.has_unchanged = true, .has_history = true});
}

TEST(Shuffle, AlsoWithKeyChanges) {
  expect_the_model_for_seeds(501, 20, {.has_unchanged = true, .has_key_changes = true, .files = 12});
}

TEST(Shuffle, AlsoWithHistoryAndKeyChanges) {
  expect_the_model_for_seeds(601, 30, {.has_unchanged = true, .has_key_changes = true, .has_history = true});
}

TEST(Shuffle, AlsoWithManyTasksAndBucketsAndClaimsOnDisk) {
  StreamShape shape{.events = 45'000, .keys = 30'000, .files = 2, .memory_limit_bytes = 2 * kMiB};
  expect_the_model(101, shape);
  shape.truncates = 1;
  expect_the_model(102, shape);
}

TEST(Shuffle, AlsoWithEntriesPatchesAndUnchangedCellsOnDisk) {
  expect_the_model(103, {.events = 45'000,
                         .keys = 20'000,
                         .truncates = 1,
                         .has_unchanged = true,
                         .has_key_changes = true,
                         .has_history = true,
                         .format_version = 3,
                         .files = 4,
                         .memory_limit_bytes = 2 * kMiB});
}

}  // namespace
}  // namespace tarn::pipeline
