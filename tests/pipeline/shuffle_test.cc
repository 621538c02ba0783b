// Silver and history depend on which events happened, not on their order, batching or repetition.

#include <map>
#include <optional>
#include <random>
#include <span>

#include "pipeline/pipeline_fixture.h"
#include "pipeline/stream_model.h"

namespace tarn::pipeline {
namespace {

using test::StreamEvent;

struct StreamShape {
  int events = 60;
  int keys = 0;
  int truncates = 0;  // about
  bool has_unchanged = false;
  bool has_key_changes = false;
  bool has_history = false;
  int format_version = 2;
  int files = 6;  // about
  int64_t memory_limit_bytes = kGiB;
};

class RandomStream {
 public:
  RandomStream(uint64_t seed, const StreamShape& shape) : random_(seed) {
    int64_t place = below(2) == 0 ? 1 : 0xFFFFFF00;  // so that positions gain digits on the way
    // Few values, so that many changes alter nothing.
    const auto cell = [&] {
      const bool is_unchanged = shape.has_unchanged && below(3) == 0;
      return is_unchanged ? std::nullopt : std::optional(std::format("v{}", below(shape.has_history ? 2 : 1000)));
    };
    for (int i = 0; i < shape.events; ++i) {
      const bool follows_truncate = !events_.empty() && events_.back().op == 't';
      place += below(follows_truncate ? 2 : 6) == 0 ? 0 : 1 + below(40);
      const char op = below(shape.events) < shape.truncates ? 't' : "ccuuuuuudd"[below(10)];
      events_.push_back({op, place, below(shape.keys) - 3, below(4) / 3, cell(), cell()});
      if (shape.has_key_changes && op == 'u' && below(2) == 0) change_key_of_last();
    }
  }

  int below(size_t limit) { return static_cast<int>(random_() % limit); }

  /// Every event: in the log's order, or with a third of them more than once, in any order or nearly the log's.
  std::vector<StreamEvent> delivery() {
    if (below(4) == 0) return events_;
    std::vector<StreamEvent> delivered;
    for (const StreamEvent& event : events_) {
      delivered.push_back(event);
      if (below(3) == 0) delivered.push_back(delivered[below(delivered.size())]);
    }
    const size_t reach = below(2) == 0 ? delivered.size() : 4;
    for (size_t i = 0; i < delivered.size(); ++i) {
      std::swap(delivered[i], delivered[i + below(std::min(reach, delivered.size() - i))]);
    }
    return delivered;
  }

 private:
  /// Takes the key of a recent event as the old one, so that chains form. Half become a delete and a create.
  void change_key_of_last() {
    StreamEvent& event = events_.back();
    const int old_id = events_[events_.size() - 1 - below(std::min<size_t>(events_.size(), 4))].id;
    if (old_id == event.id) return;
    event.doc.reset();
    if (below(2) == 0) {
      event.old_id = old_id;
    } else {
      event.op = 'c';
      events_.insert(events_.end() - 1, {.op = 'd', .place = event.place, .id = old_id});
    }
  }

  std::mt19937_64 random_;
  std::vector<StreamEvent> events_;
};

std::string stream_key(int id) { return std::format(R"("id":{},"tenant":"t{}")", id, id % 2); }

std::string stream_message(const StreamEvent& event, bool is_mysql) {
  const std::string marker = "__debezium_unavailable_value";
  const std::string key = stream_key(event.id);
  const std::string row = event.op == 'd' ? std::format("{{{}}}", key)
                                          : std::format(R"({{{},"region":{},"v":"{}","doc":"{}"}})", key, event.region,
                                                        event.value.value_or(marker), event.doc.value_or(marker));
  std::string message = test::postgres_event(event.op, event.place, row, event.place);
  if (event.old_id) message.replace(message.find("null"), 4, std::format("{{{}}}", stream_key(*event.old_id)));
  if (is_mysql) {
    const std::string lsn = std::format(R"("lsn":{})", event.place);
    message.replace(message.find(lsn), lsn.size(),
                    std::format(R"("file":"bin.{:06}","pos":{},"row":{})", 999'998 + event.place / 300,
                                event.place % 300 / 4, event.place % 4));
  }
  return message;
}

std::string random_table_keys(RandomStream& stream, const StreamShape& shape) {
  std::string keys = stream.below(2) == 0 ? "key: [id]\n" : "key: [tenant, id]\n";
  keys += stream.below(2) == 0 ? "write_mode: merge-on-read\n" : "write_mode: copy-on-write\n";
  keys +=
      std::array{"", "partition_by: [region]\n", "partition_by: [\"bucket(2, id)\"]\nsort_by: [v]\n"}[stream.below(3)];
  if (shape.has_history) keys += stream.below(2) == 0 ? "history: true\n" : "history: {track: [region, v]}\n";
  return keys + std::format("format_version: {}\n", shape.format_version) +
         "schema: [{name: region, type: int}, {name: id, type: long}, {name: tenant, type: string}, "
         "{name: v, type: string}, {name: doc, type: string}]\n";
}

/// A project that is held against the model after each merge.
class ModelledProject : public test::OrdersProject {
 public:
  using OrdersProject::OrdersProject;

  void merge_and_compare(std::span<const StreamEvent> arrived) {
    const observe::RunReport report = run();
    for (const observe::StepReport& step : report.steps) ASSERT_FALSE(step.error) << step.error->what();
    const auto& history = config.tables[0].history;
    const test::StreamModel model(arrived, history && history->track.empty());
    ASSERT_EQ(rows({"silver", "orders"}, {"id", "region", "v", "doc"}), model.rows());
    if (history) {
      ASSERT_EQ(
          rows({"silver", "orders_history"}, {"id", "region", "v", "doc", "_valid_from", "_valid_to", "_is_current"}),
          model.versions());
    }
    compare_keys(report.steps[1].rows_deleted);
  }

 private:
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

  std::map<std::string, std::string> row_ids_;  // by key; all null in v2
};

void expect_the_model(uint64_t seed, const StreamShape& shape) {
  RandomStream stream(seed, shape);
  const std::string keys = random_table_keys(stream, shape);
  SCOPED_TRACE(std::format("seed {}\n{}", seed, keys));
  ModelledProject project(keys);
  project.config.memory_limit_bytes = shape.memory_limit_bytes;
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
      ASSERT_EQ(project.errors_of_run({.stage = "bronze"}), "");
    } else if (what_follows > 1) {
      history = stream.below(10) == 0 ? std::nullopt : declared_history;
      ASSERT_NO_FATAL_FAILURE(project.merge_and_compare(std::span(delivered).first(i + 1)));
    }
  }
  project.land(lines);
  history = declared_history;
  ASSERT_NO_FATAL_FAILURE(project.merge_and_compare(delivered));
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
