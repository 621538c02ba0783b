// The case that the simulation leaves out: an erasure begins and ends while a table's first commit is under way, and
// that run dies before it applies the erasure again.

#include "observe/side_run.h"
#include "pipeline/erasure_request.h"
#include "pipeline/pipeline_fixture.h"

namespace tarn::simulation {
namespace {

class OvertakenFirstCommit : public testing::Test, public test::OrdersProject {
 protected:
  void SetUp() override {
    land(test::postgres_event('c', 1, R"({"id":1,"v":"a"})") + test::postgres_event('c', 2, R"({"id":2,"v":"b"})"));
    ASSERT_EQ(errors_of_run({.stage = "bronze"}), "");
    catalog.before_commit([&] {
      erase_first_key();
      faults.fail_if([has_synced = false](std::string_view call) mutable {
        return std::exchange(has_synced, has_synced || call == "sync");
      });
    });
    ASSERT_NE(errors_of_run(), "");
    faults.heal();
    ASSERT_EQ(errors_of_run(), "");
  }

  void erase_first_key() {
    const observe::SideRun erasing(config, lake);
    ASSERT_THAT(pipeline::erase(erasing.context(), {config.tables[0], "id = 1", ""}, http).problems,
                testing::IsEmpty());
  }
};

// It fails: silver keeps the key. The simulation is to take the case in once this passes.
TEST_F(OvertakenFirstCommit, DISABLED_IsErasedByTheNextRun) { EXPECT_THAT(silver(), testing::ElementsAre("2 b")); }

TEST_F(OvertakenFirstCommit, IsErasedByASecondErasure) {
  erase_first_key();
  EXPECT_THAT(silver(), testing::ElementsAre("2 b"));
}

}  // namespace
}  // namespace tarn::simulation
