#include "table/page_codec.h"

#include <gtest/gtest.h>

#include <format>
#include <functional>
#include <random>

#include "table/zstd_longs.h"

namespace tarn::table {
namespace {

constexpr int kZstdNumber = 6;

std::string page_of_longs(std::string levels, size_t count, const std::function<uint64_t()>& next) {
  for (; count > 0; --count) {
    const uint64_t value = next();
    levels.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  return levels;
}

bool decompresses_to(std::string_view frame, std::string_view page) {
  std::string buffer;
  return PageDecompressor().decompress(kZstdNumber, frame, page.size(), buffer) == page;
}

TEST(PageCodec, ZstdReadsEveryFrameOfLongs) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 600; ++round) {
    const size_t count = random() % (round % 10 == 0 ? 60'000 : 300);
    const uint64_t most_step = random() >> random() % 64;
    const uint64_t jump_every = 1 + random() % 20'000;
    uint64_t value = random();
    const std::string levels(random() % (round % 50 == 0 ? 200'000 : 12), 'l');
    const std::string page = page_of_longs(
        levels, count, [&] { return value = random() % jump_every == 0 ? random() : value + (random() & most_step); });
    std::string frame;
    compress_longs(page, levels.size(), frame);
    EXPECT_TRUE(decompresses_to(frame, page)) << round;
  }
}

TEST(PageCodec, AQuickWayIsTakenOnlyWhereItIsAboutAsSmall) {
  std::mt19937_64 random(1);
  std::string hashes;
  std::string addresses;
  for (int row = 0; row < 20'000; ++row) {
    hashes += std::format("{:016x}", random());
    addresses += std::format("user{}@example.com", random() % 1000);
  }
  uint64_t id = uint64_t{1} << 40;
  struct Case {
    std::string page;
    bool has_longs;
    double most_share;
  };
  for (const auto& [page, has_longs, most_share] : {
           Case{hashes, false, 0.55},
           {addresses, false, 0.15},
           {page_of_longs("", 20'000, [&] { return ++id; }), true, 0.15},
           {page_of_longs("", 20'000, [&] { return random() % 1'000'000; }), true, 0.4},
           {page_of_longs("", 20'000, [&] { return ++id % 3 * 0x1111111111111111; }), true, 0.05},
       }) {
    QuickZstd zstd;
    const std::string_view frame = zstd.compress(page, has_longs ? std::optional<size_t>(0) : std::nullopt);
    EXPECT_TRUE(decompresses_to(frame, page));
    EXPECT_LT(static_cast<double>(frame.size()), most_share * static_cast<double>(page.size()));
  }
}

}  // namespace
}  // namespace tarn::table
