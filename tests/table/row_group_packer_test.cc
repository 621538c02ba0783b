#include "table/row_group_packer.h"

#include <fstream>
#include <random>

#include "io/location.h"
#include "table/files_fixture.h"

namespace tarn::table {
namespace {

class Packing : public FilesFixture {
 public:
  static constexpr int kRows = 40'000;

  DataFiles pack(const std::vector<std::pair<iceberg::DataFile, iceberg::RowSet>>& inputs) {
    RowGroupPacker packer(storage, ids, metadata, metadata, 64 * kMiB, {});
    for (const auto& [file, dead] : inputs) {
      EXPECT_EQ(packer.add({.file = file}, dead, 0, file.record_count).rows, file.record_count);
    }
    return packer.finish();
  }

  iceberg::DataFile write_rows(int count, const std::function<std::string(int row)>& cells) {
    std::string json;
    for (int row = 0; row < count; ++row) json += std::format("{}[{}]", row == 0 ? "[" : ",", cells(row));
    return write(json + "]").at(0);
  }

  Batch read_all(const DataFiles& files) {
    arrow::RecordBatchVector batches;
    read_rows(storage, metadata, plan_of(files), metadata.schema(), [&](const Batch& one) { batches.push_back(one); });
    return unwrap(arrow::ConcatenateRecordBatches(batches));
  }
};

TEST_F(Packing, GivesTheRowsAndStatisticsThatWritingThemAnewDoes) {
  define(
      "plain: long, few: int, text: string, word: string, real: double, rare: float, wide: decimal(30,2), flag: "
      "boolean, "
      "none: string, outgrown: string");
  std::mt19937 random(1);
  const auto cells = [&](int row) {
    const auto or_null = [&](const std::string& cell) { return row % 11 == 3 ? "null" : cell; };
    const std::string outgrown = row < 4000 ? "same" : std::format("{:0>60}", row);  // its dictionary fills up
    return std::format(R"({}, {}, {}, {}, {}, {}, "{}.25", {}, {}, "{}")", row, or_null(std::to_string(row % 7)),
                       or_null(std::format(R"("t{}")", row * 7919 % 100'003)), row == 0 ? R"("a")" : R"("w")",
                       row % 100 == 1 ? "NaN" : std::to_string(row), or_null(row % 3 == 0 ? "NaN" : "1.5"), row - 500,
                       row % 2 == 0, row == 0 ? R"("only")" : "null", outgrown);
  };
  const iceberg::DataFile large = write_rows(kRows + 20'000, cells);
  const iceberg::DataFile small = write_rows(30, cells);
  iceberg::RowSet dead{0};
  dead.addRange(kRows, kRows + 20'000);  // whole pages
  for (int count = 0; count < 3000; ++count) dead.add(uint64_t{random() % kRows});

  const DataFiles packed = pack({{small, {0, 5}}, {small, {0}}, {large, dead}, {small, {0}}});
  std::vector<uint32_t> rows;
  for (const iceberg::RowSet& gone : {iceberg::RowSet{0, 5}, iceberg::RowSet{0}}) {
    for (uint32_t row = 0; row < 30; ++row) {
      if (!gone.contains(row)) rows.push_back(row);
    }
  }
  for (uint32_t row = 0; row < kRows; ++row) {
    if (!dead.contains(row)) rows.push_back(row);
  }
  for (uint32_t row = 1; row < 30; ++row) rows.push_back(row);
  const Batch expected = take_rows(read_all({large}), rows);

  ASSERT_EQ(packed.size(), 1);
  EXPECT_EQ(footer_of(packed[0])->num_row_groups(), 3);
  EXPECT_TRUE(read_all(packed)->Equals(*expected, arrow::EqualOptions::Defaults().nans_equal(true)));
  std::vector<iceberg::ColumnStats> statistics = write(expected).at(0).columns;
  for (size_t column = 0; column < statistics.size(); ++column) {
    statistics[column].size_bytes = packed[0].columns.at(column).size_bytes;
    EXPECT_EQ(packed[0].columns[column], statistics[column]) << column;
  }
}

TEST_F(Packing, LeavesNoByteOfADeadRow) {
  define("word: string, text: string");
  metadata.properties["write.parquet.compression-codec"] = "uncompressed";
  const iceberg::DataFile file = write_rows(kRows, [](int row) {
    return row == 7 ? R"("secret word", "secret text")" : std::format(R"("common", "t{}")", row);
  });
  ASSERT_THAT(storage.read_file(file.path), testing::HasSubstr("secret"));
  EXPECT_FALSE(storage.read_file(pack({{file, {7}}}).at(0).path).contains("secret"));
}

TEST_F(Packing, EncodesThePromotedAndAddedColumnsAnew) {
  define("id: int, kept: long");
  const iceberg::DataFile file = write_rows(kRows, [](int row) { return std::format("{0}, {0}", row); });
  std::vector<iceberg::Field>& fields = evolve();
  fields[0].type.kind = iceberg::TypeKind::kLong;
  fields.push_back({.id = iceberg::FieldId{3}, .name = "added", .type = {iceberg::TypeKind::kString}});
  const DataFiles packed = pack({{file, {0}}});
  EXPECT_TRUE(read_all(packed)->Equals(*read_all({file})->Slice(1)));
}

TEST_F(Packing, ADamagedFileIsAnErrorThatNamesIt) {
  define("id: long, word: string");
  const iceberg::DataFile file = write_rows(kRows, [](int row) { return std::format(R"({}, "w{}")", row, row % 9); });
  const std::string sound = storage.read_file(file.path);
  const Batch expected = read_all({file})->Slice(1);
  // The start of the file is the first page's header, which no checksum covers.
  for (size_t offset = 4; offset < 40; ++offset) {
    std::string damaged = sound;
    damaged[offset] ^= 0x15;
    std::ofstream(io::local_path(file.path), std::ios::binary) << damaged;
    try {
      EXPECT_TRUE(read_all(pack({{file, {0}}}))->Equals(*expected)) << offset;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), testing::HasSubstr(file.path)) << offset;
    }
  }
}

}  // namespace
}  // namespace tarn::table
