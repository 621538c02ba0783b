// A backup is whole whatever fails or goes on meanwhile, and a restore shows all of a lake or nothing.

#include "maintain/backup.h"

#include <cstdlib>
#include <filesystem>

#include "maintain/expiry.h"
#include "maintain/fsck.h"
#include "maintain/moved_tables.h"
#include "maintain/relocation.h"
#include "pipeline/pipeline_fixture.h"
#include "pipeline/restore.h"
#include "sql/table_folder.h"
#include "support/errors.h"

namespace tarn::pipeline {
namespace {

namespace fs = std::filesystem;
using test::postgres_event;

struct Recoverable : test::OrdersProject {
  Recoverable() { executor = ThreadExecutor(1); }  // so that the n-th call is always the same one

  /// Another process on the same lake, whose calls never fail.
  observe::RunContext steady() {
    return {config, {real_storage, *steady_catalog, clock, own_ids}, executor, observer, "x"};
  }
  observe::RunContext faulty() { return {config, {storage, catalog, clock, own_ids}, executor, observer, "y"}; }

  /// Key 0 is updated, and another is added.
  void run_batch() {
    ++batches;
    land(postgres_event('u', 2 * batches, std::format(R"({{"id":0,"v":{}}})", batches)) +
         postgres_event('c', 2 * batches + 1, std::format(R"({{"id":{},"v":0}})", batches)));
    EXPECT_FALSE(run_pipeline(config, steady().lake, {}, executor, observer, http).failed());
  }

  void expect_whole() {
    const auto pointers = steady_catalog->pointers();
    for (const auto& problem : maintain::check_files(steady(), pointers, false).problems) {
      ADD_FAILURE() << problem.file << ": " << problem.problem;
    }
  }

  static inline uint64_t last_seed = 1;
  test::SeededIds own_ids{++last_seed};  // or two lakes would make the same names
  std::unique_ptr<catalog::Catalog> steady_catalog =
      catalog::open_sqlite_catalog(catalog_file(), "test", real_storage, clock, own_ids);
  int batches = 0;
};

struct BackedUp : Recoverable {
  BackedUp() {
    run_batch();
    maintain::back_up(steady(), request);
    run_batch();
  }

  /// Restores the backup, checks that its layers agree, and gives the number of batches in it.
  size_t batches_in_backup() {
    Recoverable found;
    restore(found.steady(), {request.location});
    found.expect_whole();
    const size_t count = found.bronze().size() / 2;
    EXPECT_EQ(found.silver().size(), count + 1);
    EXPECT_EQ(found.rows({"state", "orders_files"}, {"source"}).size(), count);
    return count;
  }

  maintain::BackupRequest request{folder.location("safe")};
};

/// Whether it came to its end.
bool survives(test::Faults& faults, size_t dying_call, const std::function<void()>& body) {
  faults.fail_from_call(dying_call);
  bool has_ended = false;
  try {
    body();
    has_ended = true;
  } catch (const Error& error) {
    EXPECT_TRUE(faults.has_struck()) << error.what();
  }
  faults.heal();
  return has_ended;
}

TEST(Backup, ThatDiesAtAnyCallLeavesAWholeOne) {
  BackedUp project;
  std::set<std::string> checked;
  size_t call = 1;
  for (; !survives(project.faults, call, [&] { maintain::back_up(project.faulty(), project.request); }); ++call) {
    SCOPED_TRACE(call);
    const maintain::BackupFolder backup(project.real_storage, project.request.location);
    const maintain::BackupIndex index = backup.latest().value();
    for (const auto& [key, copy] : backup.read_file_list(index)) backup.open_checked(copy);
    if (checked.insert(index.id).second) project.batches_in_backup();
  }
  EXPECT_GT(call, 100U);
  EXPECT_EQ(project.batches_in_backup(), 2U);
  const auto result = maintain::back_up(project.steady(), project.request);
  EXPECT_EQ(std::ssize(project.real_storage.list(project.request.location)), result.files + 2);
}

TEST(Backup, NeverTrustsWhatAKilledOneLeft) {
  BackedUp project;
  project.folder.write("safe/index/backup-00000002.claim", "");
  project.folder.write("safe/index/backup-00000002.json", R"({"tarn-backup-format":1,"id":)");
  project.folder.write("safe/files/backup-00000002-1.parquet", "PAR1");
  project.folder.write("safe/files/notes.txt", "not ours");
  EXPECT_EQ(project.batches_in_backup(), 1U);

  EXPECT_EQ(maintain::back_up(project.steady(), project.request).number, 3);

  EXPECT_EQ(project.batches_in_backup(), 2U);
  EXPECT_FALSE(fs::exists(project.folder.path() / "safe/files/backup-00000002-1.parquet"));
  EXPECT_TRUE(fs::exists(project.folder.path() / "safe/files/notes.txt"));
}

void run_and_expire(Recoverable& project) {
  project.run_batch();
  project.clock.sleep(std::chrono::seconds(1));
  for (const catalog::TableName& name : project.steady_catalog->list_tables()) {
    maintain::expire(project.steady(), name, {.older_than = std::chrono::milliseconds(0)});
  }
}

TEST(Backup, IsOneCutWhileRunsCommitAndExpiryRemovesFiles) {
  BackedUp project;
  project.faults.fail_if([&, calls = 0](std::string_view) mutable {
    if (++calls % 300 == 0) run_and_expire(project);
    return false;
  });
  for (int round = 0; round < 4; ++round) {
    const size_t before = project.batches;
    project.faults.take_calls();
    maintain::back_up(project.faulty(), project.request);
    EXPECT_GE(project.batches_in_backup(), before);
  }
  EXPECT_GT(project.batches, 4);
}

TEST(Backup, StartsANewCutWhenAFileOfItsOwnExpires) {
  BackedUp project;
  project.faults.fail_if([&](std::string_view call) {
    if (project.batches == 2 && call.starts_with("open") && call.contains("/bronze/orders/metadata/snap-")) {
      run_and_expire(project);
    }
    return false;
  });
  maintain::back_up(project.faulty(), project.request);
  EXPECT_EQ(project.batches_in_backup(), 3U);
}

TEST(Backup, YieldsToALaterOneWithoutHarmingIt) {
  for (const std::string_view moment : {".parquet", ".jsonl", "00000002.json", "00000002.claim"}) {
    SCOPED_TRACE(moment);
    BackedUp project;
    project.faults.fail_if([&](std::string_view call) {
      if (project.batches == 2 && call.starts_with("close") && call.ends_with(moment)) {
        run_and_expire(project);
        maintain::back_up(project.steady(), project.request);
      }
      return false;
    });
    EXPECT_THROW(maintain::back_up(project.faulty(), project.request), Error);
    EXPECT_EQ(project.batches_in_backup(), 3U);
  }
}

TEST(Fsck, PassesOverFilesThatExpireMeanwhile) {
  BackedUp project;
  const auto pointers = project.catalog.pointers();
  run_and_expire(project);
  EXPECT_THAT(maintain::check_files(project.faulty(), pointers, true).problems, testing::IsEmpty());
}

TEST(Restore, ThatDiesAtAnyCallShowsNothingAndIsRunAgain) {
  BackedUp project;
  maintain::back_up(project.steady(), project.request);
  Recoverable found;
  size_t call = 1;
  for (; !survives(found.faults, call, [&] { restore(found.faulty(), {project.request.location}); }); ++call) {
    if (found.steady_catalog->pointers().empty()) continue;
    SCOPED_TRACE(call);
    found.expect_whole();
    EXPECT_THAT([&] { maintain::refuse_displaced_lake(found.config, found.lake); },
                test::fails_with(ErrorKind::kIo, "has not finished"));
    restore(found.steady(), {project.request.location});
    break;
  }
  EXPECT_GT(call, 100U);
  found.expect_whole();
  EXPECT_EQ(found.silver(), project.silver());
  maintain::refuse_displaced_lake(found.config, found.lake);
  const auto pointers = found.steady_catalog->pointers();
  const auto silver = std::ranges::find(pointers, "silver.orders", [](const auto& p) { return p.name.full(); });
  EXPECT_EQ(maintain::check_files(found.steady(), {silver, 1}, false).files,
            std::ssize(found.real_storage.list(found.location_of(silver->name))));
}

TEST(Restore, OfACopiedFolderSurvivesDyingAtAnyCall) {
  BackedUp project;
  Recoverable copy;
  fs::copy(project.folder.path() / "lake", copy.folder.path() / "lake", fs::copy_options::recursive);
  fs::remove_all(copy.folder.path() / "lake/bronze/orders/data");
  const std::set<std::string> original = project.files();
  size_t call = 1;
  while (!survives(copy.faults, call, [&] { maintain::adopt_moved_tables(copy.faulty()); })) ++call;

  EXPECT_GT(call, 100U);
  EXPECT_EQ(project.files(), original);
  const std::vector<std::string> rows = project.silver();
  fs::remove_all(project.folder.path() / "lake");
  copy.expect_whole();
  EXPECT_EQ(copy.silver(), rows);
}

/// The rows of each snapshot, or why they cannot be read.
std::vector<std::vector<std::string>> rows_of_snapshots(io::Storage& storage, const std::string& location) {
  const iceberg::TableMetadata metadata = iceberg::read_table_metadata(storage, location);
  std::vector<std::vector<std::string>> snapshots;
  for (const iceberg::Snapshot& snapshot : metadata.snapshots) {
    std::vector<std::string>& rows = snapshots.emplace_back();
    const auto plan = iceberg::plan_scan(storage, metadata, {.snapshot = &snapshot});
    table::read_rows(storage, metadata, plan, metadata.schema_of(snapshot),
                     [&](const table::Batch& batch) { rows.push_back(batch->ToString()); });
  }
  return snapshots;
}

TEST(Restore, RewritesTablesThatOtherEnginesPublished) {
  const char* root = std::getenv("TARN_PUBLIC_DATA");
  if (root == nullptr) GTEST_SKIP() << "TARN_PUBLIC_DATA is not set";
  Recoverable project;
  int restored = 0;
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.path().string().ends_with(".metadata.json") || entry.path().string().contains("lineitem")) continue;
    const std::string location = io::location_of(entry.path());
    SCOPED_TRACE(location);
    std::optional<sql::MovedStorage> source;
    std::vector<std::vector<std::string>> expected;
    try {
      source.emplace(project.real_storage, iceberg::read_table_metadata(project.real_storage, location).location,
                     location);
      expected = rows_of_snapshots(*source, location);
    } catch (const Error&) {
      continue;  // its makers left files out, or tarn does not read them
    }
    const maintain::Relocation relocation{.pointer = {.metadata_location = location},
                                          .folder = project.folder.location(std::to_string(++restored)),
                                          .open = [&](const std::string& from) { return source->open(from); },
                                          .copy =
                                              [&](const std::string& from, const std::string& to) {
                                                // Some statistics files were not published.
                                                if (source->stat(from))
                                                  maintain::copy_file(*source->open(from), project.real_storage, to);
                                              }};
    EXPECT_NO_THROW(EXPECT_EQ(
        rows_of_snapshots(project.real_storage, maintain::relocate(project.steady(), relocation).metadata_location),
        expected));
  }
  EXPECT_GT(restored, 50);
}

}  // namespace
}  // namespace tarn::pipeline
