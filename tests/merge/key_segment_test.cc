#include "merge/key_segment.h"

#include <gmock/gmock.h>

#include <fstream>
#include <optional>
#include <random>
#include <set>
#include <tuple>

#include "merge/hash_order.h"
#include "support/temp_folder.h"

namespace tarn::merge {
namespace {

using FoundRows = std::set<std::tuple<std::string, size_t, int64_t>>;  // key, file, row

class KeySegmentTest : public testing::Test {
 public:
  static constexpr int64_t kFileRows = 1500;

  /// Two files, whose rows have these hashes. Every key is there twice.
  void write(const std::function<uint64_t()>& next_hash) {
    std::vector<SegmentEntry> entries;
    for (int64_t row = 0; row < kFileRows; ++row) names.push_back(std::to_string(row));
    for (int64_t row = 0; row < kFileRows; ++row) {
      keys.push_back({next_hash(), names[row]});
      for (const size_t file : {0, 1}) {
        entries.push_back(SegmentEntry::of(keys.back(), 7, file * kFileRows + row));
        all_rows.emplace(names[row], file, row);
      }
    }
    sort_by_hash(entries);
    sort_by_hash(keys);
    SegmentWriter writer(path, {"signature", 7, {{"a", 10, kFileRows}, {"b", 20, kFileRows}}});
    writer.add(std::span(entries).first(100));
    writer.add(std::span(entries).subspan(100));
    writer.close();
  }

  /// Nothing if the segment tells that it is damaged.
  std::optional<FoundRows> find(std::span<const KeyProbe> wanted) const {
    FoundRows found;
    const auto segment = KeySegment::open(path);
    const auto keep = [&](const KeyProbe& key, size_t file, int64_t row) { found.emplace(key.key, file, row); };
    return segment && segment->find(wanted, keep) ? std::optional(found) : std::nullopt;
  }

  test::TempFolder folder;
  std::filesystem::path path = folder.path() / "segment";
  std::mt19937_64 random{5};
  std::vector<std::string> names;
  std::vector<KeyProbe> keys;
  FoundRows all_rows;
};

TEST_F(KeySegmentTest, FindsEveryRowOfAKeyAndNoOther) {
  write(std::ref(random));
  EXPECT_EQ(find(keys), all_rows);
  for (const KeyProbe& key : std::span(keys).first(50)) {
    const int64_t row = std::stoi(std::string(key.key));
    EXPECT_EQ(find({&key, 1}), (FoundRows{{names[row], 0, row}, {names[row], 1, row}}));
  }
  const KeyProbe stranger{keys[0].hash, "another key with the same hash"};
  EXPECT_EQ(find({&stranger, 1}), FoundRows());
}

TEST_F(KeySegmentTest, HashesThatCrowdTogetherSpillOverManyBlocks) {
  write([&] { return random() % 2 == 0 ? random() % 3 : UINT64_MAX - random() % 3; });
  EXPECT_EQ(find(keys), all_rows);
}

TEST_F(KeySegmentTest, DamageIsToldAndNeverGivesOtherRows) {
  write(std::ref(random));
  std::ifstream file(path, std::ios::binary);
  const std::string whole(std::istreambuf_iterator<char>(file), {});
  for (int round = 0; round < 120; ++round) {
    std::string bytes = whole;
    const size_t place = round % 2 == 0 ? random() % bytes.size() : bytes.size() - 1 - random() % 90;
    if (round % 3 == 0) {
      bytes.resize(place);
    } else {
      bytes[place] = static_cast<char>(bytes[place] ^ 1 << random() % 8);
    }
    folder.write("segment", bytes);
    const auto found = find(keys);
    EXPECT_TRUE(!found || found == all_rows) << place;
  }
  folder.write("segment",
               whole.substr(sizeof(SegmentBlock), sizeof(SegmentBlock)) + whole.substr(sizeof(SegmentBlock)));
  EXPECT_EQ(find(keys), std::nullopt);
}

TEST_F(KeySegmentTest, AnUnfinishedOneLeavesNoFile) {
  std::ignore = SegmentWriter(path, {});
  EXPECT_THAT(folder.files(), testing::IsEmpty());
}

TEST(HashOrder, SortsHashesHoweverTheyAreSpread) {
  std::mt19937_64 random(6);
  for (int round = 0; round < 200; ++round) {
    const uint64_t base = random() >> 1;
    const auto shift = 1 + random() % 63;
    std::vector<KeyProbe> items(random() % 100);
    std::vector<uint64_t> hashes;
    for (KeyProbe& item : items) hashes.push_back(item.hash = base + (random() >> shift));
    sort_by_hash(items);
    std::ranges::sort(hashes);
    EXPECT_TRUE(std::ranges::equal(items, hashes, {}, &KeyProbe::hash));
  }
}

}  // namespace
}  // namespace tarn::merge
