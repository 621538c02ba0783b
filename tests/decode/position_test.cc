#include "decode/position.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <format>
#include <random>
#include <string>
#include <tuple>

namespace tarn::decode {
namespace {

TEST(Position, IsStoredInAFormThatMustNeverChange) {
  EXPECT_EQ(Position::in_log({0x2080000}, false).text(), "01720800001");
  EXPECT_EQ(Position::in_log({3, 154, 0}, true).text(), "011329a00");
  EXPECT_EQ(Position::in_log({UINT64_MAX}, false).text(), "01gffffffffffffffff1");
  EXPECT_EQ(Position::arrival(1, 256).text(), "00113100");
}

TEST(Position, SortsAsItsNumbersDo) {
  std::mt19937_64 random(1);
  const auto number = [&] { return random() >> (random() % 2 == 0 ? 62 : random() % 64); };
  const auto parts = [&] { return std::tuple{number(), number(), number(), random() % 2 == 0}; };
  const auto position = [](auto p) { return Position::in_log({get<0>(p), get<1>(p), get<2>(p)}, !get<3>(p)); };
  for (int i = 0; i < 20'000; ++i) {
    const auto left = parts();
    const auto right = parts();
    ASSERT_EQ(position(left).text() <=> position(right).text(), left <=> right) << "pair " << i;
  }
}

Position by_values(std::initializer_list<std::string_view> values) {
  Position position = Position::by_values();
  for (const std::string_view value : values) EXPECT_TRUE(position.add_text(value));
  return position;
}

TEST(Position, OfValuesIsStoredInAFormThatMustNeverChange) {
  EXPECT_EQ(by_values({"12.50", "0", "-0.05", "ab"}).text(), "00sc502125.ba5004~d6162.");
  EXPECT_EQ(Position::committed_after(0x75, 0x60).text(), "012750260");
  EXPECT_EQ(Position::marked(0x70, CommitMark::kBeforeFirst).text(), "012700+");
  EXPECT_EQ(Position::marked(0x70, CommitMark::kFirst).text(), "012701.");
  EXPECT_EQ(Position::marked(0x70, CommitMark::kUnstated).text(), "012701-");
}

TEST(Position, KindsSortFromLoadsToLogs) {
  const Position first = Position::arrival(1, 0);
  const Position last = Position::arrival(UINT64_MAX, UINT64_MAX);
  const std::array kinds = {Position::in_load(last),
                            first,
                            last,
                            Position::in_series({0}),
                            Position::in_series({UINT64_MAX}, &last),
                            by_values({"-1"}),
                            by_values({"text"}),
                            Position::in_log({0}, true),
                            Position::in_log({9}, true),
                            Position::committed_after(9, 0),
                            Position::committed_after(9, 8),
                            Position::in_log({9}, false)};
  for (size_t i = 1; i < kinds.size(); ++i) EXPECT_LT(kinds[i - 1].text(), kinds[i].text()) << i;
}

TEST(Position, OfValuesSortsAsTheyDoHoweverTheyAreSpelled) {
  std::mt19937_64 random(2);
  const auto number = [&] {
    const int digits = static_cast<int>(random() % 41) - 20;
    return digits * std::pow(2.0, random() % 24) / 256;
  };
  const auto position = [&](std::pair<double, double> values) {
    Position ordered = Position::by_values();
    for (const double value : {values.first, values.second}) {
      EXPECT_TRUE(
          ordered.add_decimal(random() % 2 == 0 ? std::format("{:.20e}", value) : std::format("{:.10f}", value)));
    }
    return std::string(ordered.text());
  };
  for (int i = 0; i < 5'000; ++i) {
    const std::pair left{number(), number()};
    const std::pair right{i % 2 == 0 ? left.first : number(), i % 8 == 0 ? left.second : number()};
    ASSERT_EQ(position(left) <=> position(right), left <=> right) << "pair " << i;
  }
}

TEST(Position, RefusesValuesPastItsLength) {
  EXPECT_FALSE(Position::by_values().add_text(std::string(300, '7')));
  EXPECT_FALSE(Position::by_values().add_text(std::string(130, 'x')));
  EXPECT_FALSE(Position::by_values().add_text("1" + std::string(600, '0')));
}

}  // namespace
}  // namespace tarn::decode
