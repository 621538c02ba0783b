// Whatever is held, rolled back, retracted or rebuilt, silver and history are those of the events that remain.

#include <chrono>
#include <ranges>

#include "base/calendar.h"
#include "merge/merge.h"
#include "pipeline/pause.h"
#include "pipeline/random_stream.h"
#include "pipeline/rebuild.h"
#include "pipeline/retract.h"
#include "pipeline/rollback.h"

namespace tarn::pipeline {
namespace {

using Events = std::vector<test::StreamEvent>;

class RepairedProject : public test::OrdersProject {
 public:
  using OrdersProject::OrdersProject;

  void ingest(Events events) {
    std::string lines;
    for (const test::StreamEvent& event : events) lines += test::stream_message(event, false);
    land(lines);
    clock.advance(std::chrono::hours(1));
    inputs_.push_back({std::format("{:05}.json", files_landed), hour_stamp(clock.now_micros()), std::move(events)});
    ASSERT_EQ(errors_of_run({.stage = "bronze"}), "");
  }

  void merge() { settle({}); }

  void hold() {
    const observe::RunContext context{config, lake, executor, observer, "held"};
    merge::merge_table(context, config.tables[0], [](auto) { return false; });
    test::expect_tables_of(*this, states_.empty() ? Events() : states_.back().events);
  }

  void retract_one(test::RandomStream& random) {
    const auto input = inputs_.begin() + random.below(inputs_.size());
    const Retraction retraction{.file = input->name};
    inputs_.erase(input);
    const auto body = [&](const auto& context, const auto&) { return retract(context, config.tables[0], retraction); };
    states_.clear();  // no rollback may bring its rows back
    settle({.repair = Repair{.bodies = {{{"bronze", "orders"}, body}}}});
  }

  void rebuild(test::RandomStream& random) {
    const int64_t first = inputs_[random.below(inputs_.size())].hour;
    const auto hours =
        random.below(3) == 0 ? std::nullopt : std::optional(merge::HourRange{first, first + random.below(3)});
    settle({.repair = Repair{.bodies = {{silver_name_, rebuilding(silver_name_, hours)}}}});
  }

  void roll_back_and_resume(test::RandomStream& random) {
    if (states_.size() < 2) return;
    states_.resize(1 + random.below(states_.size() - 1));
    const Rollback rollback{silver_name_, states_.back().snapshot_id};
    const auto body = [&](const auto& context, const auto&) { return roll_back(context, rollback); };
    ASSERT_EQ(errors_of_run({.repair = Repair{.bodies = {{silver_name_, body}}, .ungated = {silver_name_}}}), "");
    ASSERT_EQ(run().steps[1].status, observe::StepStatus::kPaused);
    test::expect_tables_of(*this, states_.back().events);
    set_paused({config, lake, executor, observer, "resume"}, silver_name_, std::nullopt);
  }

 private:
  struct Input {
    std::string name;
    int64_t hour = 0;
    Events events;
  };
  struct State {
    std::string snapshot_id;
    Events events;
  };

  /// Runs, and expects silver to have caught up.
  void settle(const RunScope& scope) {
    ASSERT_EQ(errors_of_run(scope), "");
    Events events;
    for (const Input& input : inputs_) events.append_range(input.events);
    test::expect_tables_of(*this, events);
    const auto stored = lake.catalog.load(silver_name_).value().metadata;
    EXPECT_EQ(stored->head(table::kHeldBranch), nullptr);
    if (stored->head() == nullptr) return;
    const std::string id = std::to_string(std::to_underlying(stored->head()->id));
    if (states_.empty() || states_.back().snapshot_id != id) states_.push_back({id, std::move(events)});
  }

  catalog::TableName silver_name_{"silver", "orders"};
  std::vector<Input> inputs_;
  std::vector<State> states_;  // that `main` has been through
};

void repair_at_random(int seed) {
  const test::StreamShape shape{.keys = 2 + seed % 12,
                                .truncates = seed % 3,
                                .has_unchanged = seed % 4 == 1,
                                .has_history = seed % 5 < 3,
                                .format_version = 2 + seed % 7 % 2};
  test::RandomStream random(seed, shape);
  const std::string keys = test::random_table_keys(random, shape);
  SCOPED_TRACE(std::format("seed {}\n{}", seed, keys));
  RepairedProject project(keys);
  const Events delivered = random.delivery();
  for (const auto file : delivered | std::views::chunk(7)) {
    project.ingest({file.begin(), file.end()});
    if (random.below(3) > 0) project.merge();
    const int repair = random.below(7);
    SCOPED_TRACE(std::format("repair {} after file {}", repair, project.files_landed));
    if (repair == 0) project.hold();
    if (repair == 1) project.retract_one(random);
    if (repair == 2) project.rebuild(random);
    if (repair == 3) project.roll_back_and_resume(random);
    if (testing::Test::HasFailure()) return;
  }
  project.merge();
}

TEST(Repairs, InAnyOrderLeaveTheTablesOfTheEventsThatRemain) {
  for (int seed = 1; seed <= 24 && !HasFailure(); ++seed) repair_at_random(seed);
}

}  // namespace
}  // namespace tarn::pipeline
