#include "table/arrow_types.h"

#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>

#include <numeric>

#include "table/files_fixture.h"

namespace tarn::table {
namespace {

using arrow::TimeUnit;
using test::fails_with;
using testing::ElementsAre;

TextRows conformed(const Column& column, const std::string& type) {
  const iceberg::Schema schema = schema_from("v: " + type);
  return text_rows(conform(batch_of("v", column), schema), schema);
}

/// "type: cell; cell", for the column in the type that from_arrow() gives it.
std::string inferred(const Column& column) {
  const Batch batch = batch_of("v", column);
  const iceberg::Schema schema{.fields = from_arrow(*batch->schema())};
  std::string text = iceberg::to_string(schema.fields[0].type) + ":";
  for (const std::string& row : text_rows(conform(batch, schema), schema))
    text += (text.ends_with(':') ? " " : "; ") + row;
  return text;
}

std::string inferred(const std::shared_ptr<arrow::DataType>& type, std::string_view json) {
  return inferred(column_from(type, json));
}

TEST(FromArrow, HoldsEveryNumber) {
  EXPECT_EQ(inferred(arrow::uint8(), "[200, null]"), "int: 200; null");
  EXPECT_EQ(inferred(arrow::int16(), "[-3]"), "int: -3");
  EXPECT_EQ(inferred(arrow::uint32(), "[4294967295]"), "long: 4294967295");
  EXPECT_EQ(inferred(arrow::uint64(), "[18446744073709551615]"), "decimal(20, 0): 18446744073709551615");
  EXPECT_EQ(inferred(arrow::float16(), "[1.5]"), "float: 1.5");
  EXPECT_EQ(inferred(arrow::decimal32(5, 2), R"(["-1.50"])"), "decimal(5, 2): -1.50");
  EXPECT_EQ(inferred(arrow::decimal64(18, 2), R"(["-1.50"])"), "decimal(18, 2): -1.50");
  EXPECT_EQ(inferred(arrow::decimal256(38, 2), R"(["-1.50"])"), "decimal(38, 2): -1.50");
  EXPECT_EQ(inferred(arrow::null(), "[null]"), "unknown: null");
}

TEST(FromArrow, TimesBecomeMicrosecondsRoundedTowardsThePast) {
  EXPECT_EQ(inferred(arrow::date64(), "[-86400000]"), "date: 1969-12-31");
  EXPECT_EQ(inferred(arrow::time32(TimeUnit::SECOND), "[61]"), "time: 00:01:01");
  EXPECT_EQ(inferred(arrow::time64(TimeUnit::NANO), "[1999]"), "time: 00:00:00.000001");
  EXPECT_EQ(inferred(arrow::timestamp(TimeUnit::MILLI), "[253402300799000]"), "timestamp: 9999-12-31T23:59:59");
  EXPECT_EQ(inferred(arrow::timestamp(TimeUnit::NANO), "[-1, null]"), "timestamp: 1969-12-31T23:59:59.999999; null");
  EXPECT_THAT(inferred(arrow::timestamp(TimeUnit::SECOND, "Asia/Tokyo"), "[60]"),
              testing::StartsWith("timestamptz: 1970-01-01T00:01:00"));
}

TEST(FromArrow, LayoutsAndExtensionsBecomeTheirPlainType) {
  EXPECT_EQ(inferred(arrow::large_utf8(), R"(["a", null])"), "string: a; null");
  EXPECT_EQ(inferred(arrow::utf8_view(), R"(["longer than twelve bytes"])"), "string: longer than twelve bytes");
  EXPECT_EQ(inferred(arrow::binary_view(), R"(["1"])"), "binary: 31");
  EXPECT_EQ(inferred(arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["b", null, "b"])"), "string: b; null; b");
  const auto wrap = [](const std::shared_ptr<arrow::DataType>& type, std::string_view json) {
    return arrow::ExtensionType::WrapArray(type,
                                           column_from(static_cast<arrow::ExtensionType&>(*type).storage_type(), json));
  };
  EXPECT_EQ(inferred(wrap(arrow::extension::json(), R"(["{}"])")), "string: {}");
  EXPECT_EQ(inferred(wrap(arrow::extension::uuid(), R"(["0123456789abcdef"])")),
            "uuid: 30313233-3435-3637-3839-616263646566");
}

TEST(FromArrow, ListsOfEveryLayoutConvertAlsoWhenSliced) {
  const auto& element = arrow::int8();
  for (const auto& type : {arrow::list(element), arrow::large_list(element), arrow::list_view(element),
                           arrow::large_list_view(element), arrow::fixed_size_list(element, 2)}) {
    EXPECT_EQ(inferred(column_from(type, "[[1, 2], [3, null], null, [5, 6]]")->Slice(1)),
              "list<int>: [3, null]; null; [5, 6]");
  }
  const Column maps = column_from(arrow::map(arrow::large_utf8(), element), R"([[["a", 1]], null, [["b", null]]])");
  EXPECT_EQ(inferred(maps->Slice(1)), "map<string, int>: null; [{b, null}]");
}

TEST(FromArrow, NamesAColumnThatIcebergCannotHold) {
  for (const auto& type : {arrow::month_interval(), arrow::list(arrow::decimal256(39, 0))}) {
    EXPECT_THAT([&] { from_arrow(*arrow::schema({{"odd", type}})); }, fails_with(ErrorKind::kUnsupported, "odd"));
  }
}

TEST(Conform, MatchesNamesAtEveryDepthWithoutRegardToCase) {
  const Batch batch = batch_from(schema_from("extra: int, S: struct<y: int, X: int>, ID: int"),
                                 "[[0, [0, 0], 0], [9, [2, 1], 7], [9, null, 8]]");
  const iceberg::Schema schema = schema_from("id: long, s: struct<x: long, z: string>, missing: list<int>");
  EXPECT_THAT(text_rows(conform(batch->Slice(1), schema), schema), ElementsAre("7|{1, null}|null", "8|null|null"));
}

TEST(Conform, SharesTheBuffersOfColumnsThatAlreadyFit) {
  const Batch batch = batch_from(schema_from("a: string, b: int"), R"([["x", 1]])");
  EXPECT_EQ(conform(batch, schema_from("b: long, a: string"))->column(1)->data(), batch->column(0)->data());
}

TEST(Conform, ConvertsNumbersThatLoseNothing) {
  EXPECT_THAT(conformed(column_from(arrow::int64(), "[5]"), "int"), ElementsAre("5"));
  EXPECT_THAT(conformed(column_from(arrow::int64(), "[-5]"), "decimal(4, 2)"), ElementsAre("-5.00"));
  EXPECT_THAT(conformed(column_from(arrow::float64(), "[5.0, null]"), "long"), ElementsAre("5", "null"));
  EXPECT_THAT(conformed(column_from(arrow::float64(), "[19.99, 0.1]"), "decimal(10, 2)"), ElementsAre("19.99", "0.10"));
  EXPECT_THAT(conformed(column_from(arrow::decimal128(38, 3), R"(["1.500"])"), "decimal(4, 1)"), ElementsAre("1.5"));
  EXPECT_THAT(conformed(column_from(arrow::decimal128(10, 2), R"(["19.99"])"), "double"), ElementsAre("19.99"));
  EXPECT_THAT(conformed(column_from(arrow::int32(), "[null]"), "list<string>"), ElementsAre("null"));
}

TEST(Conform, RefusesLossAndOtherFamilies) {
  const std::vector<std::pair<Column, std::string>> cases = {
      {column_from(arrow::int64(), "[5000000000]"), "int"},
      {column_from(arrow::int64(), "[9007199254740993]"), "double"},
      {column_from(arrow::int64(), "[100]"), "decimal(4, 2)"},
      {column_from(arrow::float64(), "[1.5]"), "long"},
      {column_from(arrow::float64(), "[0.1]"), "float"},
      {column_from(arrow::float64(), "[0.001]"), "decimal(10, 2)"},
      {column_from(arrow::decimal128(10, 3), R"(["1.234"])"), "decimal(10, 2)"},
      {column_from(arrow::decimal128(38, 0), R"(["99999999999999999999999999999999999999"])"), "decimal(38, 10)"},
      {column_from(arrow::timestamp(TimeUnit::SECOND), "[9000000000000000]"), "timestamp"},
      {column_from(arrow::timestamp(TimeUnit::SECOND), "[1]"), "date"},
      {column_from(arrow::utf8(), R"(["5"])"), "int"},
      {column_from(arrow::utf8(), R"(["0123456789abcdef"])"), "uuid"},
      {column_from(arrow::binary(), R"(["abc"])"), "fixed[2]"},
      {constant_column(iceberg::parse_type("binary"), std::string("\xff"), 1), "string"},
      {column_from(arrow::int32(), "[5]"), "string"},
      {column_from(arrow::int32(), "[5]"), "date"},
      {column_from(arrow::int32(), "[5]"), "list<int>"},
      {column_from(arrow::list(arrow::int32()), "[[5]]"), "int"},
  };
  for (const auto& [column, type] : cases) {
    EXPECT_THAT([&] { conformed(column, type); }, fails_with(ErrorKind::kInvalidData, "column v"))
        << column->ToString() << " as " << type;
  }
}

TEST(TakeRows, GivesRunsAndScatteredRowsInOrder) {
  std::vector<int32_t> numbers(2000);
  std::ranges::iota(numbers, 0);
  const Batch batch = batch_of("n", std::make_shared<arrow::Int32Array>(2000, arrow::Buffer::Wrap(numbers)));
  std::vector<uint32_t> long_runs(numbers.begin(), numbers.end());
  std::ranges::rotate(long_runs, long_runs.begin() + 700);
  for (const std::vector<uint32_t>& rows : {{}, {5, 6, 7}, {9, 3, 3, 1999}, long_runs}) {
    const Batch taken = take_rows(batch, rows);
    EXPECT_THAT(std::span(taken->column(0)->data()->GetValues<uint32_t>(1), taken->num_rows()),
                testing::ElementsAreArray(rows));
  }
}

}  // namespace
}  // namespace tarn::table
