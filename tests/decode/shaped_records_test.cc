#include "decode/shaped_records.h"

#include <arrow/record_batch.h>
#include <arrow/scalar.h>
#include <gmock/gmock.h>

#include <format>
#include <random>
#include <string>
#include <vector>

#include "decode/attendance.h"
#include "decode/json_records.h"

namespace tarn::decode {
namespace {

using project::SourceFormat;
using Texts = std::vector<std::string>;

/// Each `@` stands for a value of the row, each `#` for one of the envelope, and `!` for the operation.
struct RecordForm {
  SourceFormat format;
  std::string text;
};

const std::string kShapedRow = R"({"k":@,"i":@,"s":@,"d":@,"t":@,"z":@,"b":@,"f":@})";
const std::string kShapedSource = R"("source":{"ts_ms":#,"snapshot":#,"lsn":#,"db":#},"op":!,"ts_ms":#)";
const std::string kShapedSchema =
    R"({"type":"struct","name":"a.b.Envelope","fields":[{"type":"struct","field":"after","fields":[)"
    R"({"type":"int64","field":"k"},{"type":"int32","field":"i"},{"type":"string","field":"s"},)"
    R"({"type":"string","field":"d"},{"type":"int64","name":"io.debezium.time.MicroTimestamp","field":"t"},)"
    R"({"type":"string","name":"io.debezium.time.ZonedTimestamp","field":"z"},{"type":"boolean","field":"b"},)"
    R"({"type":"double","field":"f"}]},{"type":"string","field":"op"}]})";

const std::vector<RecordForm> kRecordForms = {
    {SourceFormat::kJson, kShapedRow},
    {SourceFormat::kDebezium, std::format(R"({{"before":null,"after":{},{}}})", kShapedRow, kShapedSource)},
    {SourceFormat::kDebezium, std::format(R"({{"after":{0},"before":{0},{1}}})", kShapedRow, kShapedSource)},
    {SourceFormat::kDebezium, std::format(R"({{"before":{},"after":null,{}}})", kShapedRow, kShapedSource)},
    {SourceFormat::kDebezium, std::format(R"({{"schema": {}, "payload": {{"before": null, "after": {}, {}}}}})",
                                          kShapedSchema, kShapedRow, kShapedSource)},
};

/// A record of the form, in which one value in `odds` is odd, and as seldom a byte is damaged. None are with 0.
std::string record_of(const RecordForm& form, unsigned odds, std::mt19937& random) {
  const bool has_schema = form.text.contains("schema");
  const Texts cells = {"7",
                       "-3",
                       R"("é\n\ud83d\ude00")",
                       R"("12.50")",
                       has_schema ? "5" : R"("2024-02-29T01:02:03")",
                       R"("2024-02-29T01:02:03.5+01:00")",
                       "true",
                       "1.5e3"};
  const Texts parts = {"1700000000000", R"("false")", "500", R"("shop")", "9"};
  const Texts odd = {"null",
                     "false",
                     "0",
                     "-0",
                     "01",
                     "1.",
                     "1.0",
                     "-",
                     "1e2",
                     "2147483648",
                     "9223372036854775807",
                     "9223372036854775808",
                     "-999999999999999999",
                     R"("")",
                     R"("7")",
                     R"("true")",
                     R"("last")",
                     R"("d")",
                     R"("t")",
                     R"("r")",
                     R"("m")",
                     R"("\u0075")",
                     R"("\ud83d")",
                     R"("\x")",
                     "\"\xC3\"",
                     "\"\t\"",
                     R"("2024-02-30T00:00:00")",
                     R"("2024-02-29")",
                     R"("2024-02-29T01:02:03Z")",
                     R"("1.005")",
                     R"(".50")",
                     R"("123456789.00")",
                     R"("__debezium_unavailable_value")",
                     "[]",
                     "{}",
                     "nul",
                     "truex"};
  const auto is_odd = [&] { return odds > 0 && random() % odds == 0; };
  std::string record;
  size_t cell = 0;
  size_t part = 0;
  for (const char symbol : form.text) {
    if (symbol != '@' && symbol != '#' && symbol != '!') {
      record += symbol;
      continue;
    }
    std::string value = form.text.contains(R"("after":null)") ? R"("d")" : R"("u")";
    if (symbol != '!') value = symbol == '@' ? cells[cell++ % cells.size()] : parts[part++];
    record += is_odd() ? odd[random() % odd.size()] : value;
  }
  if (is_odd()) record[random() % record.size()] = "{}[]\":,\\ 0"[random() % 10];
  return record;
}

/// Decodes records, and writes down all that comes of them.
class Transcript final : ChangeSink {
 public:
  explicit Transcript(SourceFormat format) : config_(config_of(format)) {}

  RowBuilder& rows() { return rows_; }

  void read(JsonRecords& records, const std::string& text) {
    const std::string padded = text + std::string(kJsonPadding, '"');
    if (!records.read({padded.data(), text.size()}, ++offset_)) rows_.reject_row(offset_, text);
  }

  Texts finish() {
    rows_.flush();
    lines_.push_back(iceberg::to_string(rows_.drift().shape));
    for (const auto& [what, count] : rows_.tallies()) lines_.push_back(std::format("{} {}", count, what.first));
    for (const auto& [path, seen] : attendance_of(rows_.root())) {
      lines_.push_back(std::format("{} {} {}", path, seen.rows, seen.absent));
    }
    return lines_;
  }

 private:
  static project::TableConfig config_of(SourceFormat format) {
    project::TableConfig config{.source = {.format = format}, .key = {"k"}, .mode = project::TableMode::kUpsert};
    const auto row = iceberg::parse_type(
        "struct<k: long, i: int, s: string, d: decimal(10, 2), t: timestamp, z: timestamptz, b: boolean, f: double>");
    for (const iceberg::Field& field : row.fields) config.columns.push_back({.name = field.name, .type = field.type});
    if (format == SourceFormat::kJson) config.sequence_by = {"z"};
    config.reject_on_unknown_fields = true;
    return config;
  }

  static Contract contract_of(const project::TableConfig& config) {
    Contract contract = make_contract(config, nullptr);
    contract.has_unchanged_cells = true;
    return contract;
  }

  void accept(const table::Batch& changes) override {
    for (int64_t row = 0; row < changes->num_rows(); ++row) {
      std::string& line = lines_.emplace_back();
      for (const auto& column : changes->columns()) line += table::unwrap(column->GetScalar(row))->ToString() + '|';
    }
  }
  void reject(const Rejection& rejection) override { lines_.push_back(rejection.reason); }

  project::TableConfig config_;
  Contract contract_ = contract_of(config_);
  RowBuilder rows_{contract_, *this};
  int64_t offset_ = 0;
  Texts lines_;
};

TEST(ShapedRecords, TakeEachUsualFormOnceItIsKnown) {
  std::mt19937 random(1);
  for (const RecordForm& form : kRecordForms) {
    Transcript transcript(form.format);
    JsonRecords records(transcript.rows());
    const std::string padded = record_of(form, 0, random) + std::string(kJsonPadding, ' ');
    const std::string_view text(padded.data(), padded.size() - kJsonPadding);
    ASSERT_TRUE(records.read(text, 0)) << text;

    ShapedRecords shaped(transcript.rows());
    const auto takes_it = [&] {
      const Position arrival = transcript.rows().begin_record(1);
      return form.format == SourceFormat::kJson ? shaped.read_row(text) : shaped.read_envelope(text, arrival);
    };
    EXPECT_FALSE(takes_it()) << text;
    shaped.learn(text);
    EXPECT_TRUE(takes_it()) << text;
  }
}

TEST(ShapedRecords, AnUnusedPartMayBeNestedToAnyDepth) {
  std::string text = R"({"op":"c","after":{"k":1},"x":)";
  for (int depth = 0; depth < 200'000; ++depth) text += R"({"a":)";
  Transcript transcript(SourceFormat::kDebezium);
  JsonRecords records(transcript.rows());
  transcript.read(records, text + '1' + std::string(200'001, '}'));
  EXPECT_THAT(transcript.finish().at(0), testing::StartsWith("1|null|"));
}

TEST(ShapedRecords, ChangeNothingThatComesOfARecord) {
  std::mt19937 random(2);
  for (const RecordForm& form : kRecordForms) {
    for (int round = 0; round < 600; ++round) {
      const RecordForm& other = kRecordForms[random() % kRecordForms.size()];
      Texts texts = {record_of(form, 0, random), record_of(form, 12, random)};
      if (round % 4 == 0) texts.append_range(Texts{record_of(other, 0, random), record_of(form, 40, random)});
      Transcript with_shapes(form.format);
      Transcript without(form.format);
      JsonRecords learner(with_shapes.rows());
      for (const std::string& text : texts) {
        with_shapes.read(learner, text);
        JsonRecords novice(without.rows());
        without.read(novice, text);
      }
      ASSERT_EQ(with_shapes.finish(), without.finish()) << testing::PrintToString(texts);
    }
  }
}

}  // namespace
}  // namespace tarn::decode
