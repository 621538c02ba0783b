#include <parquet/schema.h>

#include <format>
#include <sstream>

#include "table/files_fixture.h"

namespace tarn::table {
namespace {

using test::fails_with;
using testing::ElementsAre;
using ParquetShape = FilesFixture;
using FileStatistics = FilesFixture;

TEST_F(ParquetShape, NestedTypesHaveIdsAndThreeLevels) {
  define("id: long, tags: list<string>, m: map<string, int>, s: struct<x: double>");
  metadata.schemas[0].fields[0].required = true;
  const auto footer = footer_of(write("[[1, null, null, null]]").at(0));
  std::ostringstream text;
  parquet::schema::PrintSchema(footer->schema()->group_node(), text);
  EXPECT_EQ(text.str(), R"(required group field_id=-1 table {
  required int64 field_id=1 id;
  optional group field_id=2 tags (List) {
    repeated group field_id=-1 list {
      optional binary field_id=5 element (String);
    }
  }
  optional group field_id=3 m (Map) {
    repeated group field_id=-1 key_value {
      required binary field_id=6 key (String);
      optional int32 field_id=7 value;
    }
  }
  optional group field_id=4 s {
    optional double field_id=8 x;
  }
}
)");
  EXPECT_EQ(footer->key_value_metadata(), nullptr);
}

TEST_F(ParquetShape, DecimalsTakeTheSmallestPhysicalType) {
  define("a: decimal(9, 2), b: decimal(18, 2), c: decimal(19, 2), d: decimal(38, 2)");
  const iceberg::DataFile file = write(R"([["-1.28", "-2.56", "1.28", "-0.01"]])").at(0);
  const auto footer = footer_of(file);
  EXPECT_EQ(footer->schema()->Column(0)->physical_type(), parquet::Type::INT32);
  EXPECT_EQ(footer->schema()->Column(1)->physical_type(), parquet::Type::INT64);
  EXPECT_EQ(footer->schema()->Column(2)->type_length(), 9);
  EXPECT_EQ(footer->schema()->Column(3)->type_length(), 16);
  using namespace std::string_literals;
  std::vector<std::string> bounds;
  bounds.reserve(file.columns.size());
  for (const iceberg::ColumnStats& stats : file.columns) bounds.push_back(stats.lower_bound.value());
  EXPECT_THAT(bounds, ElementsAre("\x80"s, "\xff\x00"s, "\x00\x80"s, "\xff"s));
}

TEST_F(ParquetShape, AnUnsignedByteIsAPlainIntThatCanBePromoted) {
  define("v: int");
  const DataFiles files = write(conform(batch_of("v", column_from(arrow::uint8(), "[200]")), metadata.schema()));
  const auto footer = footer_of(files.at(0));
  EXPECT_EQ(footer->schema()->Column(0)->physical_type(), parquet::Type::INT32);
  EXPECT_TRUE(footer->schema()->Column(0)->logical_type()->is_none());
  evolve()[0].type = iceberg::parse_type("long");
  EXPECT_THAT(read(files), ElementsAre("200"));
}

TEST_F(ParquetShape, AUuidIsSixteenBigEndianBytes) {
  define("u: uuid");
  partition_by({{"u", "identity"}, {"u", "bucket[1000]"}});
  const std::string bytes = parse_uuid("f79c3e09-677c-4bbd-a479-3f349cb785e7").value();
  const iceberg::DataFile file = write(batch_of("u", constant_column(iceberg::parse_type("uuid"), bytes, 2))).at(0);
  EXPECT_TRUE(footer_of(file)->schema()->Column(0)->logical_type()->is_UUID());
  EXPECT_EQ(file.columns.at(0).lower_bound, bytes);
  // The specification gives this uuid's hash as 1488055340.
  EXPECT_TRUE(file.partition == (iceberg::PartitionValues{bytes, int64_t{340}}));
}

TEST_F(ParquetShape, OddNamesAndPartitionValuesStayOutOfPaths) {
  define("v: string");
  metadata.schemas[0].fields[0].name = "1st col#x";
  partition_by({{"1st col#x", "identity"}});
  const DataFiles files = write(R"([["a/b"], ["50%"], ["a b"], [".."], [""], [null]])");
  EXPECT_THAT(read(files), testing::UnorderedElementsAre("a/b", "50%", "a b", "..", "", "null"));
  ASSERT_EQ(files.size(), 6);
  for (const iceberg::DataFile& file : files) {
    EXPECT_THAT(file.path.substr(metadata.location.size()), testing::MatchesRegex("/data/[-0-9a-f]{36}\\.parquet"));
    EXPECT_EQ(footer_of(file)->schema()->Column(0)->name(), "_1st_x20col_x23x");
  }
}

TEST_F(ParquetShape, OnlyColumnsThatRepeatHaveADictionary) {
  define("id: long, status: long");
  const Batch rows = longs(5000, [](int64_t row, int column) { return column == 0 ? row : row % 5; });
  const auto footer = footer_of(write_in_batches(rows, 1).at(0));
  EXPECT_FALSE(footer->RowGroup(0)->ColumnChunk(0)->has_dictionary_page());
  EXPECT_TRUE(footer->RowGroup(0)->ColumnChunk(1)->has_dictionary_page());
  EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(0)->compression(), arrow::Compression::ZSTD);
}

TEST_F(ParquetShape, AFullDictionaryGivesWayToPlainPages) {
  define("v: long");
  const auto cell = [](int64_t row, int) { return row < 3000 ? row % 2 : 50'000 - row; };
  const DataFiles files = write_in_batches(longs(100'000, cell), 1000);
  const std::vector<int64_t> values = read_longs(files, 0);
  ASSERT_EQ(values.size(), 100'000);
  for (int64_t row = 0; row < std::ssize(values); ++row) ASSERT_EQ(values[row], cell(row, 0));
  EXPECT_EQ(bounds_of(files.at(0), 1), "-49999..47000");
  // Readers trust the dictionary to have every value unless these say otherwise.
  std::set<parquet::Encoding::type> of_data_pages;
  const auto footer = footer_of(files[0]);
  const auto chunk = footer->RowGroup(0)->ColumnChunk(0);
  for (const auto& pages : chunk->encoding_stats()) {
    if (pages.page_type == parquet::PageType::DATA_PAGE) of_data_pages.insert(pages.encoding);
  }
  EXPECT_THAT(of_data_pages, ElementsAre(parquet::Encoding::PLAIN, parquet::Encoding::RLE_DICTIONARY));
}

TEST_F(ParquetShape, PropertiesChooseTheCodecAndFolder) {
  define("v: int");
  using enum arrow::Compression::type;
  for (const auto& [name, codec] : {std::pair{"snappy", SNAPPY},
                                    {"GZIP", GZIP},
                                    {"brotli", BROTLI},
                                    {"zstd", ZSTD},
                                    {"lz4", LZ4_HADOOP},
                                    {"lz4_raw", LZ4},
                                    {"uncompressed", UNCOMPRESSED}}) {
    metadata.properties = {{"write.parquet.compression-codec", name},
                           {"write.parquet.compression-level", "5"},
                           {"write.data.path", folder.location("elsewhere/")}};
    const DataFiles files = write("[[7]]");
    EXPECT_EQ(footer_of(files.at(0))->RowGroup(0)->ColumnChunk(0)->compression(), codec);
    EXPECT_THAT(files[0].path, testing::ContainsRegex("/elsewhere/[0-9a-f]"));
    EXPECT_THAT(read(files), ElementsAre("7"));
  }
}

TEST_F(ParquetShape, APropertyThatMakesNoSenseIsRefusedByName) {
  define("v: int");
  for (const auto& [key, value] : {std::pair{"write.parquet.compression-codec", "lzo"},
                                   {"write.parquet.compression-level", "99"},
                                   {"write.target-file-size-bytes", "0"},
                                   {"write.parquet.row-group-size-bytes", "big"},
                                   {"write.metadata.metrics.column.v", "truncate(0)"}}) {
    metadata.properties = {{key, value}};
    EXPECT_THAT([&] { write("[[1]]"); }, fails_with(ErrorKind::kProject, key, "set it to"));
  }
}

TEST_F(FileStatistics, StringBoundsAreCutByCodePoint) {
  define("a: string, b: string");
  std::string highest;
  for (int i = 0; i < 17; ++i) highest += "\U0010FFFF";
  const std::string start(15, 'a');
  const iceberg::DataFile file = write(std::format(R"([["{}€xyz", "{}"]])", start, highest)).at(0);
  EXPECT_EQ(bounds_of(file, 1), start + "€.." + start + "₭");
  EXPECT_EQ(bounds_of(file, 2), highest.substr(4) + "..?");
}

TEST_F(FileStatistics, NansAreCountedAndAreNoBounds) {
  define("some: double, only: float, zero: double");
  const iceberg::DataFile file = write("[[2.0, NaN, 0.0], [NaN, NaN, -0.0], [null, NaN, 0.0]]").at(0);
  const iceberg::Type type = iceberg::parse_type("double");
  EXPECT_EQ(file.columns[0].lower_bound, iceberg::value_to_bytes(type, 2.0));
  EXPECT_EQ(file.columns[0].upper_bound, iceberg::value_to_bytes(type, 2.0));
  EXPECT_EQ(file.columns[0].nan_count, 1);
  EXPECT_EQ(file.columns[0].null_count, 1);
  EXPECT_EQ(file.columns[0].value_count, 3);
  EXPECT_EQ(bounds_of(file, 2), "?..?");
  EXPECT_EQ(file.columns[1].nan_count, 3);
  EXPECT_EQ(file.columns[2].lower_bound, iceberg::value_to_bytes(type, -0.0));
  EXPECT_EQ(file.columns[2].upper_bound, iceberg::value_to_bytes(type, 0.0));
}

TEST_F(FileStatistics, AValueTooLongForTheFooterLeavesNoFalseBound) {
  define("v: string");
  metadata.properties = {{"write.parquet.row-group-size-bytes", "1"}};
  const iceberg::DataFile file = write(std::format(R"([["b"], ["{}"], ["c"]])", std::string(5000, 'z'))).at(0);
  EXPECT_EQ(file.split_offsets.size(), 3);
  EXPECT_EQ(bounds_of(file, 1), "?..?");
}

TEST_F(FileStatistics, ModesAreSetByDefaultAndByColumn) {
  define("cut: string, whole: string, counted: string, hidden: string, s: struct<x: int>, l: list<int>");
  metadata.properties = {{"write.metadata.metrics.default", "truncate(2)"},
                         {"write.metadata.metrics.column.whole", "full"},
                         {"write.metadata.metrics.column.counted", "counts"},
                         {"write.metadata.metrics.column.hidden", "none"}};
  const iceberg::DataFile file =
      write(R"([["abc", "abcdefghijklmnopqrstuvwxyz", "a", "a", [4], [1]], [null, null, null, null, null, []]])").at(0);
  EXPECT_EQ(bounds_of(file, 1), "ab..ac");
  EXPECT_EQ(bounds_of(file, 2), "abcdefghijklmnopqrstuvwxyz..abcdefghijklmnopqrstuvwxyz");
  EXPECT_EQ(bounds_of(file, 3), "?..?");
  EXPECT_EQ(file.stats(iceberg::FieldId{3})->null_count, 1);
  EXPECT_EQ(bounds_of(file, 4), "no statistics");
  EXPECT_EQ(bounds_of(file, 7), "4..4");
  EXPECT_EQ(file.stats(iceberg::FieldId{7})->null_count, 1);
  EXPECT_EQ(bounds_of(file, 8), "?..?");
  EXPECT_GT(file.stats(iceberg::FieldId{8})->size_bytes, 0);
}

}  // namespace
}  // namespace tarn::table
