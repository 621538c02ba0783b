// Whenever retention drops events, silver and history stay those of all events, also when they are built again.

#include <ranges>
#include <span>

#include "pipeline/random_stream.h"
#include "pipeline/retention_fixture.h"

namespace tarn::pipeline {
namespace {

using test::StreamEvent;

/// One stream's files, of which retention has dropped the first, and some of the others are retracted.
class RetainedStream {
 public:
  RetainedStream(int seed, const test::StreamShape& shape)
      : shape_(shape), random_(seed, shape), keys_(test::random_table_keys(random_, shape)), project_(keys_) {
    files_ =
        random_.delivery() | std::views::chunk(shape.events / shape.files) | std::ranges::to<std::vector<Events>>();
  }

  /// Gives how many events the checkpoint was spared.
  int64_t play() {
    SCOPED_TRACE(keys_);
    while (dropped_ < files_.size() && !testing::Test::HasFailure()) {
      if (arrived_ < files_.size()) take_next();
      const size_t end = std::min(arrived_, dropped_ + 1 + random_.below(4));
      if (random_.below(3) == 0 || !comes_nothing_too_late(end)) continue;
      drop_up_to(end);
      if (dropped_ < arrived_ && random_.below(3) == 0) retract(dropped_ + random_.below(arrived_ - dropped_));
      if (dropped_ == files_.size() || random_.below(2) == 0) rebuild();
    }
    return spared_;
  }

 private:
  using Events = std::vector<StreamEvent>;

  Events events_in(size_t begin, size_t end) const {
    return std::span(files_).subspan(begin, end - begin) | std::views::join | std::ranges::to<Events>();
  }

  /// History, and a key change, could need a dropped event if another arrives before it in the log. A repeat does not,
  /// unless it overtakes another event at its position.
  bool comes_nothing_too_late(size_t end) const {
    const Events dropped = events_in(0, end);
    const Events all = events_in(0, files_.size());
    return std::ranges::all_of(events_in(arrived_, files_.size()), [&](const StreamEvent& late) {
      const auto is_at_place = [&](const StreamEvent& one) { return one.place == late.place; };
      const auto is_same = [&](const StreamEvent& one) {
        return stream_message(one, false) == stream_message(late, false);
      };
      const auto removes_a_key = [](const StreamEvent& one) { return one.op == 'd' || one.old_id; };
      auto beside = all | std::views::filter(is_at_place);
      const bool may_change_a_key = shape_.has_unchanged && std::ranges::any_of(beside, removes_a_key) &&
                                    (late.old_id || !std::ranges::all_of(beside, is_same));
      return (!shape_.has_history && !may_change_a_key) ||
             std::ranges::all_of(dropped, [&](const StreamEvent& one) { return one.place < late.place; }) ||
             (std::ranges::any_of(dropped, is_at_place) && std::ranges::all_of(beside, is_same));
    });
  }

  void take_next() {
    std::string lines;
    for (const StreamEvent& event : files_[arrived_++]) lines += stream_message(event, false);
    project_.take(lines);
    expect_the_model();
  }

  void drop_up_to(size_t end) {
    const RetentionResult result = project_.retain(static_cast<int>(arrived_ - end));
    dropped_ = end;
    if (result.dropped_files > 0) {
      spared_ += checkpoint_rows_ + result.dropped_events - result.checkpoint_rows;
      checkpoint_rows_ = result.checkpoint_rows;
    }
    const Events left = events_in(dropped_, arrived_);
    EXPECT_EQ(std::ssize(project_.bronze()),
              std::ssize(left) + std::ranges::count_if(left, [](const auto& one) { return one.old_id.has_value(); }));
  }

  void retract(size_t file) {
    if (std::exchange(files_[file], {}).empty()) return;
    ASSERT_EQ(project_.retract({.file = std::format("{:05}.json", file + 1)}), "");
    expect_the_model();
  }

  void rebuild() {
    const auto before = project_.results();
    ASSERT_EQ(project_.rebuild(), "");
    expect_the_model();
    EXPECT_EQ(project_.results(), before);
  }

  void expect_the_model() {
    SCOPED_TRACE(std::format("{} files arrived, {} dropped", arrived_, dropped_));
    test::expect_tables_of(project_, events_in(0, arrived_));
  }

  test::StreamShape shape_;
  test::RandomStream random_;
  std::string keys_;
  test::RetainedProject project_;
  std::vector<Events> files_;
  size_t arrived_ = 0;
  size_t dropped_ = 0;
  int64_t checkpoint_rows_ = 0;
  int64_t spared_ = 0;
};

void retain_at_random(int first, int count, test::StreamShape shape) {
  int64_t spared = 0;
  for (int seed = first; seed < first + count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    shape.keys = 2 + seed % 7;
    shape.truncates = seed % 3;
    shape.format_version = 2 + seed % 5 % 2;
    shape.files = 5;
    spared += RetainedStream(seed, shape).play();
  }
  EXPECT_GT(spared, 5 * count);
}

TEST(RetentionShuffle, LeavesTheModelsTable) { retain_at_random(1, 8, {}); }

TEST(RetentionShuffle, AlsoWithHistory) { retain_at_random(1001, 12, {.has_history = true}); }

TEST(RetentionShuffle, AlsoWithUnchangedCellsAndKeyChanges) {
  retain_at_random(2001, 8, {.has_unchanged = true});
  retain_at_random(3001, 8, {.has_unchanged = true, .has_key_changes = true});
}

TEST(RetentionShuffle, AlsoWithHistoryUnchangedCellsAndKeyChanges) {
  retain_at_random(4001, 8, {.has_unchanged = true, .has_history = true});
  retain_at_random(5001, 8, {.has_unchanged = true, .has_key_changes = true, .has_history = true});
}

/// Drops the files a few at a time, and expects each rebuild to give what the first did.
void expect_the_same_from_each_checkpoint(test::RetainedProject& project, std::mt19937_64& random) {
  ASSERT_EQ(project.rebuild(), "");
  const auto results = project.results();
  for (int left = project.files_landed; left > 0;) {
    left = std::max(0, left - 1 - static_cast<int>(random() % 3));
    EXPECT_GT(project.retain(left).dropped_events, 0);
    ASSERT_EQ(project.rebuild(), "");
    ASSERT_EQ(project.results(), results) << left << " files left";
  }
}

TEST(RetentionShuffle, AlsoWithFullExtracts) {
  for (int seed = 1; seed <= 6 && !HasFailure(); ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    std::mt19937_64 random(seed);
    test::RetainedProject project(std::format("key: [id]\nmode: snapshot\nhistory: {}\n", seed > 1), "json");
    for (int file = 0; file < 7; ++file) {
      std::string lines = "{\"id\":0,\"v\":\"same\"}\n";
      for (int row = 0; row < 12; ++row) {
        const uint64_t id = 1 + random() % 8;
        lines += std::format("{{\"id\":{},\"v\":\"v{}\"}}\n", id, random() % 5 / 4);
      }
      project.take(lines);
    }
    expect_the_same_from_each_checkpoint(project, random);
  }
}

TEST(RetentionShuffle, AlsoWithTransactionsThatWereOpenDuringSnapshots) {
  for (int seed = 1; seed <= 4 && !HasFailure(); ++seed) {
    SCOPED_TRACE(std::format("seed {}", seed));
    std::mt19937_64 random(seed);
    test::RetainedProject project(std::format("key: [id]\nhistory: {}\n", seed % 2 == 0));
    for (int file = 0; file < 4; ++file) {
      std::string lines;
      for (int row = 0; row < 40; ++row) {
        const char op = "rrrcuuud"[random() % 8];
        const uint64_t lsn = 10 * (1 + random() % 30) + (op == 'r' ? 0 : 5);
        const std::string last_commit = op == 'r' || random() % 2 == 0 ? "null" : std::format(R"(\"{}\")", lsn - 1);
        const uint64_t id = random() % 40;
        std::string message = test::postgres_event(op, static_cast<int64_t>(lsn),
                                                   std::format(R"({{"id":{},"v":"v{}"}})", id, random() % 3));
        lines += message.insert(message.find("\"lsn\""), std::format(R"("sequence":"[{},\"{}\"]",)", last_commit, lsn));
      }
      project.take(lines);
    }
    EXPECT_THAT(project.rows({"bronze", "orders"}, {"_position"}),
                testing::AllOf(testing::Contains(testing::EndsWith("+")), testing::Contains(testing::EndsWith("."))));
    expect_the_same_from_each_checkpoint(project, random);
  }
}

}  // namespace
}  // namespace tarn::pipeline
