#include "table/small_files.h"

#include <arrow/io/memory.h>
#include <parquet/arrow/writer.h>

#include <random>

#include "iceberg/name_mapping.h"
#include "iceberg/row_lineage.h"
#include "table/files_fixture.h"

namespace tarn::table {
namespace {

std::vector<iceberg::MappedField> mapping_of(const std::vector<iceberg::Field>& fields) {
  std::vector<iceberg::MappedField> mapping;
  mapping.reserve(fields.size());
  for (const iceberg::Field& field : fields) mapping.push_back({{field.name}, field.id, mapping_of(field.type.fields)});
  return mapping;
}

class SmallFiles : public FilesFixture {
 public:
  SmallFiles() {
    define("n: long, text: string, flag: boolean, money: decimal(20,2), tags: list<string>, at: struct<x: int>");
    metadata.properties["schema.name-mapping.default"] = iceberg::to_json(mapping_of(metadata.schema().fields));
  }

  Batch random_rows() {
    std::string json;
    for (size_t row = 0, rows = 1 + random() % 40; row < rows; ++row) {
      const auto or_null = [&](const std::string& cell) { return random() % 4 == 0 ? "null" : cell; };
      json += std::format("{}[{}, {}, {}, {}, {}, {}]", row == 0 ? "[" : ",", or_null(std::to_string(random() % 9)),
                          or_null(std::format(R"("{}")", std::string(random() % 5, 'x'))),
                          or_null(random() % 2 == 0 ? "true" : "false"), or_null(std::format(R"("{}.50")", random())),
                          or_null(random() % 2 == 0 ? "[]" : R"(["a", null, "b"])"),
                          or_null(std::format("[{}]", or_null(std::to_string(row)))));
    }
    return rows_from(json + "]");
  }

  /// In one of the ways that Arrow's writer has.
  std::string encode(const Batch& rows) {
    using arrow::Compression;
    constexpr std::array kCodecs = {Compression::UNCOMPRESSED, Compression::SNAPPY, Compression::GZIP,
                                    Compression::ZSTD};
    parquet::WriterProperties::Builder options;
    options.compression(kCodecs[random() % kCodecs.size()])->write_batch_size(4)->data_pagesize(16 << random() % 8);
    options.dictionary_pagesize_limit(16 << random() % 8);
    if (random() % 2 == 0) options.data_page_version(parquet::ParquetDataPageVersion::V2);
    if (random() % 2 == 0) options.enable_page_checksum();
    if (random() % 3 == 0) {
      options.disable_dictionary()->encoding("n", parquet::Encoding::DELTA_BINARY_PACKED);
      options.encoding("text", parquet::Encoding::DELTA_LENGTH_BYTE_ARRAY);
    }
    const auto sink = unwrap(arrow::io::BufferOutputStream::Create());
    check(parquet::arrow::WriteTable(*unwrap(arrow::Table::FromRecordBatches({rows})), arrow::default_memory_pool(),
                                     sink, 25, options.build()));
    return unwrap(sink->Finish())->ToString();
  }

  iceberg::ManifestEntry store(std::string_view bytes, int64_t rows) {
    const std::string path = folder.location(ids.uuid() + ".parquet");
    storage.write_file(path, bytes);
    const auto number = static_cast<int64_t>(random() % 1000);
    iceberg::ManifestEntry entry{.file = {.path = path, .record_count = rows}};
    entry.sequence_number = number;
    if (number % 5 != 0) entry.file.first_row_id = number * 100;
    return entry;
  }

  iceberg::ManifestEntry random_file() {
    const Batch rows = random_rows();
    return store(encode(rows), rows->num_rows());
  }

  /// Gives how many were joined, and holds their rows to what a reader of each gives.
  size_t join(const std::vector<iceberg::ManifestEntry>& files) {
    const iceberg::Schema projection = iceberg::with_lineage(metadata.schema());
    std::vector<const iceberg::ManifestEntry*> entries;
    entries.reserve(files.size());
    for (const iceberg::ManifestEntry& file : files) entries.push_back(&file);
    const JoinedRows joined = read_small_files(storage, metadata, entries, projection);
    TextRows rows;
    for (const Batch& batch : joined.batches) rows.append_range(text_rows(batch, projection));
    iceberg::ScanPlan singly;
    for (size_t file = 0; file < joined.files; ++file) singly.files.push_back({.data = files[file]});
    EXPECT_EQ(rows, scan_text(storage, metadata, singly, projection));
    return joined.files;
  }

  std::mt19937 random{1};
};

TEST_F(SmallFiles, ReadAsEachDoesAloneInAnyEncoding) {
  for (int round = 0; round < 30; ++round) {
    std::vector<iceberg::ManifestEntry> files(1 + random() % 8);
    std::ranges::generate(files, [&] { return random_file(); });
    EXPECT_EQ(join(files), files.size()) << round;
  }
}

TEST_F(SmallFiles, EndAtAnotherSchemaPartitionOrCountOfRows) {
  std::vector<iceberg::ManifestEntry> files{random_file(), random_file(), random_file()};
  ++files[2].file.record_count;
  EXPECT_EQ(join(files), 2);
  files[2] = random_file();
  files[2].file.partition = {int64_t{1}};
  EXPECT_EQ(join(files), 2);
  files[2] = store(encode(unwrap(rows_from("[[1, null, null, null, null, null]]")->SelectColumns({0}))), 1);
  EXPECT_EQ(join(files), 2);
}

TEST_F(SmallFiles, AreNotJoinedIfADictionaryHidesTooMuch) {
  define("text: string");
  const Column texts = constant_column({.kind = iceberg::TypeKind::kString}, std::string(20'000, 'x'), 1000);
  EXPECT_EQ(join({{.file = write(batch_of("text", texts)).at(0)}}), 0);
}

TEST_F(SmallFiles, AreNotJoinedIfTheirWriterMislabelledItsPages) {
  const Batch rows = random_rows();
  std::string bytes = encode(rows);
  bytes.replace(bytes.find("parquet-cpp-arrow ver"), 21, "parquet-cpp version 1");
  EXPECT_EQ(join({store(bytes, rows->num_rows())}), 0);
}

TEST_F(SmallFiles, ADamagedOneNeverSpoilsItsNeighboursRows) {
  const iceberg::ManifestEntry sound = random_file();
  const TextRows expected = read({sound.file});
  int refused = 0;
  for (int round = 0; round < 400; ++round) {
    const Batch rows = random_rows();
    std::string bytes = encode(rows);
    bytes[random() % bytes.size()] ^= static_cast<char>(1 << random() % 7);
    const iceberg::ManifestEntry damaged = store(bytes, rows->num_rows());
    const JoinedRows joined = read_small_files(storage, metadata, std::array{&damaged, &sound}, metadata.schema());
    refused += joined.files < 2 ? 1 : 0;
    if (joined.files < 2) continue;
    const Batch all = unwrap(arrow::ConcatenateRecordBatches(joined.batches));
    EXPECT_EQ(text_rows(unwrap(arrow::ConcatenateRecordBatches({all->Slice(rows->num_rows())})), metadata.schema()),
              expected)
        << round;
  }
  EXPECT_GT(refused, 50);
}

}  // namespace
}  // namespace tarn::table
