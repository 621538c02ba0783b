#include "io/block_reader.h"

#include <gmock/gmock.h>

#include <random>

#include "support/errors.h"

namespace tarn::io {
namespace {

constexpr int64_t kBlock = BlockReader::kBlockBytes;

/// A file that counts what is fetched of it.
struct FarFile {
  explicit FarFile(int64_t size) : bytes(size, '\0') {
    for (int64_t at = 0; at < size; at += 251) bytes[at] = static_cast<char>(at / 251 % 255 + 1);
    reader.emplace("far", size, bytes.substr(size - std::min(size, kBlock)), [this](int64_t offset, auto buffer) {
      ++requests;
      fetched += static_cast<int64_t>(bytes.copy(buffer.data(), buffer.size(), offset));
    });
  }

  bool reads_right(int64_t offset, int64_t length) const {
    return reader->read(offset, length) == bytes.substr(offset, length);
  }

  std::string bytes;
  std::optional<BlockReader> reader;
  int requests = 0;
  int64_t fetched = 0;
};

TEST(BlockReader, AnyRangeHasTheFilesBytes) {
  std::mt19937_64 random(1);
  for (const int64_t size : {int64_t{0}, int64_t{1}, kBlock, kBlock + 1, 9 * kBlock - 7}) {
    const FarFile file(size);
    for (int read = 0; read < 100; ++read) {
      const auto offset = static_cast<int64_t>(random() % (size + 1));
      const auto length = static_cast<int64_t>(random() % (size - offset + 1)) >> random() % 8;
      ASSERT_TRUE(file.reads_right(offset, length)) << size << " " << offset << " " << length;
    }
  }
}

TEST(BlockReader, ASmallFileAndAFooterCostNoFurtherRequest) {
  FarFile small(kBlock);
  FarFile large(3 * kBlock + 5);
  EXPECT_TRUE(small.reads_right(0, kBlock) && large.reads_right(2 * kBlock + 5, kBlock));
  EXPECT_EQ(small.requests + large.requests, 0);
}

TEST(BlockReader, ReadingInOrderFetchesEachByteOnceAndSeveralBlocksAtATime) {
  FarFile file(41 * kBlock);
  for (int64_t offset = 0; offset < 41 * kBlock; offset += 64 * kKiB) ASSERT_TRUE(file.reads_right(offset, 64 * kKiB));
  EXPECT_EQ(file.fetched, 40 * kBlock);
  EXPECT_EQ(file.requests, 11);
}

TEST(BlockReader, ColumnsThatAreReadInTurnDoNotPushEachOtherOut) {
  constexpr int64_t kColumns = 20;
  FarFile file(kColumns * 3 * kBlock);
  for (int64_t within = 0; within < 3 * kBlock; within += 64 * kKiB) {
    for (int64_t column = 0; column < kColumns; ++column) {
      ASSERT_TRUE(file.reads_right(column * 3 * kBlock + within, 64 * kKiB));
    }
  }
  EXPECT_LE(file.fetched, std::ssize(file.bytes) * 3 / 2);
}

TEST(BlockReader, AReadPastTheEndIsAnError) {
  const FarFile file(10);
  std::string buffer(2, '\0');
  EXPECT_THAT([&] { file.reader->read_at(9, buffer); }, test::fails_with(ErrorKind::kIo, "far"));
}

}  // namespace
}  // namespace tarn::io
