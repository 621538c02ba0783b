#include "observe/file_health.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/calendar.h"

namespace tarn::observe {
namespace {

TEST(FileCounts, AYearOfChangesLeavesAFewThatSpanIt) {
  std::vector<FileCount> counts;
  int64_t now = 20'000 * kMicrosPerDay;
  for (int64_t files = 1; files <= 365 * 24 * 12; ++files) {
    note_file_counts(counts, {.data_files = files, .small_files = files / 2}, now += 300 * kMicrosPerSecond);
    ASSERT_LE(counts.size(), 45);
    ASSERT_EQ(counts.back().data_files, files);
  }
  EXPECT_TRUE(std::ranges::is_sorted(counts, {}, &FileCount::at));
  EXPECT_LE(counts.front().at, now - 90 * kMicrosPerDay);
  EXPECT_GE(std::ranges::count_if(counts, [&](const auto& count) { return count.at > now - 7 * kMicrosPerDay; }), 15);
}

TEST(FileCounts, NoChangeAddsNone) {
  std::vector<FileCount> counts;
  for (const int64_t day : {1, 2}) note_file_counts(counts, {.data_files = 3}, day * kMicrosPerDay);
  ASSERT_EQ(counts.size(), 1);
  EXPECT_EQ(counts.front().at, kMicrosPerDay);
}

}  // namespace
}  // namespace tarn::observe
