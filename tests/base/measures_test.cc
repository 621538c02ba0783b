#include "base/measures.h"

#include <gtest/gtest.h>

namespace tarn {
namespace {

TEST(Measures, ADurationHasItsTwoLargestUnits) {
  EXPECT_EQ(format_duration(0.25), "250ms");
  EXPECT_EQ(format_duration(59.9), "59s");
  EXPECT_EQ(format_duration(900), "15m");
  EXPECT_EQ(format_duration(2 * 3600 + 5 * 60 + 7), "2h 5m");
  EXPECT_EQ(format_duration(30 * 86400 + 60), "30d");
}

TEST(Measures, OnlyTheWholeIsAHundredPercent) {
  EXPECT_EQ(format_percent(1), "100%");
  EXPECT_EQ(format_percent(0.99999999), "99.9999%");
  EXPECT_EQ(format_percent(99.9 / 100), "99.9%");
  EXPECT_EQ(format_percent(0.57), "57%");
}

}  // namespace
}  // namespace tarn
