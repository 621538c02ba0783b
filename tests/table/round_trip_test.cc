#include <algorithm>
#include <cmath>
#include <format>
#include <limits>
#include <random>

#include "base/calendar.h"
#include "table/files_fixture.h"

namespace tarn::table {
namespace {

constexpr std::string_view kPrimitiveColumns =
    "b: boolean, i: int, l: long, f: float, d: double, d9: decimal(9, 2), d18: decimal(18, 0), d19: decimal(19, 4), "
    "d38: decimal(38, 10), day: date, t: time, ts: timestamp, tz: timestamptz, ns: timestamp_ns, "
    "nz: timestamptz_ns, s: string, u: uuid, x: fixed[3], y: binary";
constexpr std::string_view kNestedColumns =
    "st: struct<a: int, inner: struct<b: string, c: list<double>>>, li: list<list<decimal(20, 2)>>, "
    "ls: list<struct<a: boolean, m: map<int, string>>>, m: map<string, list<uuid>>, mk: map<struct<k: long>, date>";

class RoundTrip : public FilesFixture, public testing::WithParamInterface<int> {
 public:
  int64_t pick(int64_t low, int64_t high) { return std::uniform_int_distribution(low, high)(random); }

  std::string random_bytes(int64_t length, int64_t highest) {
    std::string bytes;
    while (std::ssize(bytes) < length) {
      const int64_t high = pick(highest - 3, highest);
      bytes += static_cast<char>(high - pick(0, 1) * 90);
    }
    return bytes;
  }

  iceberg::Value random_value(const iceberg::Type& type) {
    using enum iceberg::TypeKind;
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    const double reals[] = {0.0, -0.0, std::nan(""), kInfinity, -kInfinity, static_cast<double>(pick(-999, 999)) / 8};
    switch (type.kind) {
      case kBoolean: return pick(0, 1) == 1;
      case kInt: return pick(INT32_MIN, INT32_MAX) >> pick(0, 31);
      case kLong: return pick(INT64_MIN, INT64_MAX) >> pick(0, 63);
      case kFloat:
      case kDouble: return reals[std::min<int64_t>(pick(0, 9), 5)];
      case kDecimal: {
        const int64_t sign = pick(-1, 1);
        return (power_of_ten(static_cast<int>(pick(0, type.precision))) - 1) * sign;
      }
      case kDate: return pick(-400, 400);
      case kTime: return pick(0, kMicrosPerDay - 1);
      case kString: return random_bytes(pick(0, 20), 'z');
      case kUuid: return random_bytes(16, 200);
      case kFixed: return random_bytes(type.length, 200);
      case kBinary: return random_bytes(pick(0, 20), 255);
      default: return pick(-40 * kMicrosPerDay, 40 * kMicrosPerDay);
    }
  }

  void append_random(arrow::ArrayBuilder& builder, const iceberg::Field& field) {
    const std::vector<iceberg::Field>& inside = field.type.fields;
    if (!field.required && pick(0, 4) == 0) {
      check(builder.AppendNull());
    } else if (auto* structs = dynamic_cast<arrow::StructBuilder*>(&builder)) {
      check(structs->Append());
      for (int i = 0; i < structs->num_fields(); ++i) append_random(*structs->field_builder(i), inside[i]);
    } else if (auto* lists = dynamic_cast<arrow::ListBuilder*>(&builder)) {
      check(lists->Append());
      for (int64_t left = pick(0, 3); left > 0; --left) append_random(*lists->value_builder(), inside[0]);
    } else if (auto* maps = dynamic_cast<arrow::MapBuilder*>(&builder)) {
      check(maps->Append());
      for (int64_t left = pick(0, 3); left > 0; --left) {
        append_random(*maps->key_builder(), inside[0]);
        append_random(*maps->item_builder(), inside[1]);
      }
    } else {
      check(builder.AppendArraySlice(*constant_column(field.type, random_value(field.type), 1)->data(), 0, 1));
    }
  }

  void require_some(std::vector<iceberg::Field>& fields) {
    for (iceberg::Field& field : fields) {
      field.required = field.required || pick(0, 2) == 0;
      require_some(field.type.fields);
    }
  }

  Batch random_rows(int64_t count) {
    const auto builder =
        unwrap(arrow::RecordBatchBuilder::Make(to_arrow(metadata.schema()), arrow::default_memory_pool()));
    for (int column = 0; column < builder->num_fields(); ++column) {
      for (int64_t row = 0; row < count; ++row)
        append_random(*builder->GetField(column), metadata.schema().fields[column]);
    }
    return unwrap(builder->Flush());
  }

  std::vector<iceberg::Value> values_in(const iceberg::DataFile& file, const iceberg::Field& field) {
    std::vector<iceberg::Value> values;
    read_rows(storage, metadata, plan_of({file}), {.fields = {field}}, [&](const Batch& batch) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) values.push_back(value_at(*batch->column(0), row));
    });
    return values;
  }

  void expect_true_statistics(const iceberg::DataFile& file, const iceberg::Field& field) {
    const iceberg::ColumnStats& stats = *file.stats(field.id);
    int64_t nulls = 0;
    int64_t nans = 0;
    for (const iceberg::Value& value : values_in(file, field)) {
      if (iceberg::is_null(value)) {
        ++nulls;
      } else if (std::holds_alternative<double>(value) && std::isnan(std::get<double>(value))) {
        ++nans;
      } else {
        EXPECT_TRUE(iceberg::compare(iceberg::value_from_bytes(field.type, stats.lower_bound.value()), value) <= 0);
        EXPECT_TRUE(!stats.upper_bound ||
                    iceberg::compare(iceberg::value_from_bytes(field.type, *stats.upper_bound), value) >= 0);
      }
    }
    EXPECT_EQ(stats.value_count, file.record_count);
    EXPECT_EQ(stats.null_count, nulls);
    EXPECT_EQ(stats.nan_count.value_or(0), nans);
  }

  std::mt19937_64 random{static_cast<uint64_t>(GetParam())};
};

TEST_P(RoundTrip, EveryTypeComesBackInOrderWithTrueStatistics) {
  define(std::format("{}, {}", kPrimitiveColumns, kNestedColumns));
  require_some(metadata.schemas[0].fields);
  metadata.properties = {{"write.parquet.row-group-size-bytes", std::to_string(pick(500, 20'000))},
                         {"write.target-file-size-bytes", std::to_string(pick(10'000, 60'000))}};
  const Batch rows = random_rows(200)->Slice(pick(0, 9));
  const int64_t memory_bytes = pick(20, 400) * kKiB;
  const DataFiles files = write_in_batches(rows, pick(1, 200), memory_bytes);

  EXPECT_EQ(read(files), text_rows(rows, metadata.schema()));
  for (const iceberg::DataFile& file : files) {
    EXPECT_EQ(file.size_bytes, storage.stat(file.path)->size_bytes);
    for (const iceberg::Field& field : metadata.schema().fields) {
      SCOPED_TRACE(field.name);
      if (!field.type.is_nested()) expect_true_statistics(file, field);
    }
  }
}

TEST_P(RoundTrip, RowsThatRepeatOrStopRepeatingComeBackAcrossPages) {
  define(std::format("{}, li: list<int>", kPrimitiveColumns));
  require_some(metadata.schemas[0].fields);
  const Batch different = random_rows(300);
  std::vector<uint32_t> order;
  while (order.size() < 45'000) {
    const auto row = static_cast<uint32_t>(pick(0, order.size() < 21'000 ? 2 : 299));
    order.insert(order.end(), pick(0, 1) == 0 ? 1 : pick(1, 40), row);
  }
  const Batch rows = take_rows(different, order);
  const DataFiles files = write_in_batches(rows, pick(500, 5000));

  int64_t next_row = 0;
  const auto options = arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false);
  read_rows(storage, metadata, plan_of(files), metadata.schema(), [&](const Batch& batch) {
    EXPECT_TRUE(batch->Equals(*rows->Slice(next_row, batch->num_rows()), false, options));
    next_row += batch->num_rows();
  });
  EXPECT_EQ(next_row, rows->num_rows());
}

TEST_P(RoundTrip, PickedRowsAreThoseOfAWholeRead) {
  define(GetParam() % 2 == 0 ? std::string(kPrimitiveColumns) : std::format("{}, li: list<int>", kPrimitiveColumns));
  require_some(metadata.schemas[0].fields);
  const Batch different = random_rows(100);
  std::vector<uint32_t> order(30'000);
  for (uint32_t& row : order) row = pick(0, 99);
  const Batch rows = take_rows(different, order);
  const iceberg::DataFile file = write_in_batches(rows, 3000).at(0);
  if (GetParam() > 2) evolve()[1].type = iceberg::parse_type("long");

  for (const int64_t longest_gap : {3000, 200, 20}) {
    std::vector<uint32_t> wanted;
    for (int64_t row = pick(0, 1); row < rows->num_rows(); row += pick(1, longest_gap)) wanted.push_back(row);
    if (longest_gap == 20) wanted.resize(200);
    TextRows picked;
    std::vector<uint32_t> places;
    FileReader(storage, metadata, file).read_rows(0, metadata.schema(), wanted, [&](const Batch& batch, auto numbers) {
      picked.append_range(text_rows(batch, metadata.schema()));
      places.append_range(numbers);
    });
    EXPECT_EQ(places, wanted);
    EXPECT_EQ(picked, text_rows(conform(take_rows(rows, wanted), metadata.schema()), metadata.schema()));
  }
}

TEST_P(RoundTrip, EveryTransformPutsEachRowInItsPartition) {
  for (const iceberg::Field& column : schema_from(std::string(kPrimitiveColumns)).fields) {
    for (const char* name : {"identity", "bucket[3]", "truncate[2]", "year", "month", "day", "hour", "void"}) {
      const iceberg::Transform transform = iceberg::parse_transform(name);
      if (!transform.accepts(column.type)) continue;
      SCOPED_TRACE(std::format("{} of {}", name, column.name));
      define("v: " + iceberg::to_string(column.type));
      partition_by({{"v", name}});
      const Batch rows = random_rows(8);
      const DataFiles files = write_in_batches(rows, pick(1, 8));

      EXPECT_THAT(read(files), testing::UnorderedElementsAreArray(text_rows(rows, metadata.schema())));
      std::set<iceberg::PartitionValues, iceberg::PartitionLess> seen;
      for (const iceberg::DataFile& file : files) {
        EXPECT_TRUE(seen.insert(file.partition).second);
        for (const iceberg::Value& value : values_in(file, metadata.schema().fields[0])) {
          EXPECT_TRUE(iceberg::compare(transform.apply(column.type, value), file.partition.at(0)) == 0);
        }
      }
    }
  }
}

TEST_P(RoundTrip, EveryFileIsSortedWhateverTheTypeDirectionAndBudget) {
  for (const iceberg::Field& column : schema_from(std::string(kPrimitiveColumns)).fields) {
    SCOPED_TRACE(column.name);
    define("v: " + iceberg::to_string(column.type));
    sort_by({{"v", pick(0, 1) == 1}});
    iceberg::SortField& order = metadata.sort_orders.back().fields[0];
    order.nulls_first = pick(0, 1) == 1;
    const iceberg::Transform bucket = iceberg::parse_transform("bucket[4]");
    if (bucket.accepts(column.type) && pick(0, 3) == 0) order.transform = bucket;
    const auto before = [&](const iceberg::Value& left, const iceberg::Value& right) {
      if (iceberg::is_null(left) != iceberg::is_null(right)) return iceberg::is_null(left) == order.nulls_first;
      const auto sign =
          iceberg::compare(order.transform.apply(column.type, left), order.transform.apply(column.type, right));
      return order.descending ? sign > 0 : sign < 0;
    };
    const Batch rows = random_rows(60);
    const int64_t memory_bytes = pick(1, 16) * kKiB;
    const DataFiles files = write_in_batches(rows, pick(1, 20), memory_bytes);

    EXPECT_THAT(read(files), testing::UnorderedElementsAreArray(text_rows(rows, metadata.schema())));
    for (const iceberg::DataFile& file : files) {
      EXPECT_EQ(file.sort_order_id, 1);
      EXPECT_TRUE(std::ranges::is_sorted(values_in(file, metadata.schema().fields[0]), before));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, RoundTrip, testing::Range(0, 5));

}  // namespace
}  // namespace tarn::table
