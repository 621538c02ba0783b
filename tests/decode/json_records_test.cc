#include "decode/json_records.h"

#include <arrow/record_batch.h>
#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace tarn::decode {
namespace {

using project::SourceFormat;

struct RowCount : ChangeSink {
  void accept(const table::Batch& changes) override {
    table::check(changes->ValidateFull());
    rows += changes->num_rows();
  }
  void reject(const Rejection& rejection) override { EXPECT_FALSE(rejection.reason.empty()); }

  int64_t rows = 0;
};

struct RecordSample {
  SourceFormat format;
  std::string text;
  int64_t events;
};

std::string damaged(std::string text, std::mt19937& random) {
  constexpr std::string_view kSymbols = "{}[]\":,\\ 0-.ex\xFF";
  const char symbol = kSymbols[random() % kSymbols.size()];
  const size_t added = random() % 2;
  const size_t removed = random() % 4;
  return text.replace(1 + random() % (text.size() - 1), removed, added, symbol);
}

/// How many events a record gives, or -1 if it is rejected and gives none.
int64_t events_of(const Contract& contract, std::string text) {
  const size_t size = text.size();
  text.append(kJsonPadding, ' ');
  RowCount sink;
  RowBuilder rows(contract, sink);
  const bool is_accepted = JsonRecords(rows).read({text.data(), size}, 0);
  if (!is_accepted) rows.reject_row(1, text);
  rows.flush();
  EXPECT_TRUE(is_accepted || sink.rows == 0) << text;
  return is_accepted ? sink.rows : -1;
}

TEST(JsonRecords, ADamagedRecordIsAcceptedOrRejectedWhole) {
  const std::string marker = R"("__debezium_unavailable_value")";
  const std::vector<RecordSample> samples = {
      {SourceFormat::kDebezium,
       R"({"before":{"k":1,"l":["a"]},"after":{"k":2,"l":[ )" + marker + R"( ],"s":)" + marker +
           R"(,"m":[[1,2]]},"source":{"sequence":"[\"9\",\"7\"]","commit_lsn":"1:2:3"},"op":"u"})",
       2},
      {SourceFormat::kDebezium, R"({"k":1,"s":"a","__op":"u","__deleted":"false","__source_scn":"7"})", 1},
      {SourceFormat::kDebezium, R"({"offset":4,"key":"{\"k\":1}","value":null})", 1},
      {SourceFormat::kDms, R"({"data":{"k":2,"s":"a","BI_k":1,"BI_s":"b"},"metadata":{"operation":"update"}})", 2},
      {SourceFormat::kJson, R"({"k":1,"s":"2024-05-01","what":"D"})", 1},
  };
  std::mt19937 random(3);
  for (const RecordSample& sample : samples) {
    project::TableConfig config{.source = {.format = sample.format},
                                .key = {"k"},
                                .mode = project::TableMode::kUpsert,
                                .columns = {{.name = "k", .type = iceberg::parse_type("long")},
                                            {.name = "s", .type = iceberg::parse_type("string")},
                                            {.name = "l", .type = iceberg::parse_type("list<string>")},
                                            {.name = "m", .type = iceberg::parse_type("map<int, int>")}}};
    if (sample.format == SourceFormat::kJson) {
      config.source.operation = {.column = "what", .deletes = {"D"}};
      config.sequence_by = {"s"};
    }
    Contract contract = make_contract(config, nullptr);
    contract.has_unchanged_cells = true;

    ASSERT_EQ(events_of(contract, sample.text), sample.events) << sample.text;
    for (int round = 0; round < 1000; ++round)
      ASSERT_LE(events_of(contract, damaged(sample.text, random)), sample.events);
  }
}

}  // namespace
}  // namespace tarn::decode
