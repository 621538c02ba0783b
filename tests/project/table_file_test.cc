#include <format>

#include "project/project_fixture.h"

namespace tarn::project {
namespace {

using iceberg::Properties;
using iceberg::TransformKind;
using iceberg::Value;
using testing::ElementsAre;

TEST_F(ProjectFiles, TableWithOnlyASourceAppends) {
  const TableConfig config = load_table("");
  EXPECT_EQ(config.name, "t");
  EXPECT_EQ(config.source.path, "landing/t");
  EXPECT_FALSE(config.source.format);
  EXPECT_FALSE(config.merges_by_key());
  EXPECT_EQ(config.settings.properties, (Properties{{"write.delete.mode", "merge-on-read"},
                                                    {"write.update.mode", "merge-on-read"},
                                                    {"write.merge.mode", "merge-on-read"},
                                                    {"write.target-file-size-bytes", "268435456"}}));
}

TEST_F(ProjectFiles, EveryTableKeyIsRead) {
  write("tables/t.yml", R"yaml(description: Orders
owner: a@example.com
domain: sales
tags: {tier: 1}
source: {path: "drop/*.csv", format: csv, delimiter: '\t'}
key: ID
schema:
  - {name: id, type: long, required: true, description: The key, tags: {kind: key}}
  - {name: ts, type: timestamp, encoding: epoch_millis}
  - {name: later}
reject_on_unknown_fields: true
partition_by: ["day(ts)", "bucket(16, id)", "truncate( 4,later )", "1st col#x"]
sort_by: [ts DESC, id asc, unit price]
write_mode: copy-on-write
format_version: 2
target_file_size: 1MB
properties: {write.parquet.compression-codec: snappy}
)yaml");
  const TableConfig config = load().tables.at(0);
  EXPECT_EQ(config.source.format, SourceFormat::kCsv);
  EXPECT_EQ(config.source.delimiter, "\t");
  EXPECT_THAT(config.key, ElementsAre("id"));
  EXPECT_TRUE(config.merges_by_key() && config.reject_on_unknown_fields && config.columns.at(0).required);
  EXPECT_EQ(config.columns.at(0).description, "The key");
  EXPECT_EQ(config.columns.at(1).encoding, ValueEncoding::kEpochMillis);
  EXPECT_EQ(config.columns.at(2).type.kind, iceberg::TypeKind::kUnknown);
  EXPECT_EQ(config.settings.partition_by, (std::vector<iceberg::PartitionTerm>{{"ts", {TransformKind::kDay}},
                                                                               {"id", {TransformKind::kBucket, 16}},
                                                                               {"later", {TransformKind::kTruncate, 4}},
                                                                               {"1st col#x"}}));
  EXPECT_EQ(config.settings.sort_by, (std::vector<iceberg::SortTerm>{{"ts", true}, {"id"}, {"unit price"}}));
  EXPECT_EQ(config.settings.write_mode, WriteMode::kCopyOnWrite);
  EXPECT_EQ(config.settings.properties, (Properties{{"comment", "Orders"},
                                                    {"owner", "a@example.com"},
                                                    {"tarn.domain", "sales"},
                                                    {"tarn.tag.tier", "1"},
                                                    {"tarn.column-tag.id.kind", "key"},
                                                    {"write.delete.mode", "copy-on-write"},
                                                    {"write.update.mode", "copy-on-write"},
                                                    {"write.merge.mode", "copy-on-write"},
                                                    {"write.parquet.compression-codec", "snappy"},
                                                    {"write.target-file-size-bytes", "1048576"}}));
}

TEST_F(ProjectFiles, ConstraintsAreValuesOfTheColumnsType) {
  const std::vector<std::tuple<std::string, std::string, Value>> cases = {
      {"boolean", "True", true},
      {"long", "9007199254740993", int64_t{9'007'199'254'740'993}},
      {"float", "0.1", double{0.1F}},
      {"decimal(10,2)", "-1.5", Int128{-150}},
      {"date", "1970-01-02", int64_t{1}},
      {"time", "00:00:01", int64_t{1'000'000}},
      {"timestamptz", "1970-01-01T01:00:01+01:00", int64_t{1'000'000}},
      {"string", "007", std::string("007")},
      {"string", "NO", std::string("NO")},
      {"uuid", "61616161-6161-6161-6161-616161616161", std::string(16, 'a')},
      {"binary", "YWJj", std::string("abc")},
  };
  for (const auto& [type, text, value] : cases) {
    const Constraints constraints =
        load_table(std::format("schema: [{{name: v, type: '{0}', constraints: {{min: {1}, max: {1}, one_of: [{1}]}}}}]",
                               type, text))
            .columns.at(0)
            .constraints;
    EXPECT_TRUE(constraints.min == value && constraints.max == value && constraints.one_of == std::vector{value})
        << type;
  }
}

TEST_F(ProjectFiles, WrongTableKeysAreNamedWithTheirLine) {
  for (const auto& [yaml, message] : std::vector<Mistake>{
           {"mode: merge", "upsert, append or snapshot"},
           {"key: [a, A]", "in the key twice"},
           {"key: [_position]", "tarn adds"},
           {"key: {a: b}", "must be a list"},
           {"key: a\nschema: [{name: a, type: double}]", "cannot be a float"},
           {"key: a\nschema: [{name: a, type: list<int>}]", "cannot be a float, a double or nested"},
           {"reject_on_unknown_fields: maybe", "true or false"},
           {"schema: [id]", "a list of columns"},
           {"schema: [{name: a}, {name: A}]", "declared twice"},
           {"partition_by: ['week(ts)']", "bucket(16, c)"},
           {"partition_by: ['bucket(0, id)']", "bucket(16, c)"},
           {"partition_by: ['bucket(id, 4)']", "bucket(16, c)"},
           {"partition_by: [bucket(16, id)]", "needs quotes"},
           {"partition_by: ['day(ts)', 'hour(TS)']", "repeats"},
           {"partition_by: ['hour(d)']\nschema: [{name: d, type: date}]", "the column is date"},
           {"sort_by: [a, a desc]", "repeats"},
           {"sort_by: [a]\nschema: [{name: a, type: list<int>}]", "cannot sort"},
           {"format_version: 1", "must be 2"},
           {"target_file_size: 256", "at least 1KB"},
           {"tags: [a]", "must be a map"},
           {"properties: {tarn.progress.x: 1}", "reserved"},
           {"properties: {uuid: 1}", "reserved by Iceberg"},
           {"properties: {write.delete.mode: copy-on-write}", "the key `write_mode`"},
       }) {
    table(yaml);
    EXPECT_THAT(problems(), one_problem("tables/t.yml:2", message)) << yaml;
  }
}

TEST_F(ProjectFiles, WrongColumnsAreNamedWithTheirLine) {
  for (const auto& [yaml, message] : std::vector<Mistake>{
           {"type: long", "needs a `name`"},
           {"name: _Run_Id", "tarn adds"},
           {"name: a, type: strng", "string"},
           {"name: a, type: variant", "not supported"},
           {"name: a, requird: true", "did you mean `required`?"},
           {"name: a, encoding: text", "needs a `type`"},
           {"name: a, constraints: {min: 1}", "needs a `type`"},
           {"name: a, type: long, encoding: base64", "does not take"},
           {"name: a, type: timestamp, encoding: epoch_days", "does not take"},
           {"name: a, type: int, constraints: {min: 1.5}", "the column's type, int"},
           {"name: a, type: int, constraints: {max: 3000000000}", "the column's type, int"},
           {"name: a, type: double, constraints: {max: nan}", "the column's type, double"},
           {"name: a, type: 'decimal(4,1)', constraints: {min: 0.25}", "the column's type"},
           {"name: a, type: int, constraints: {min: 2, max: 1}", "above `max`"},
           {"name: a, type: int, constraints: {one_of: []}", "is empty"},
           {"name: a, type: int, constraints: {one_of: [1, null]}", "not null"},
           {"name: a, type: int, constraints: {pattern: a}", "for string columns"},
           {"name: a, type: string, constraints: {pattern: '('}", "missing )"},
           {"name: a, type: list<int>, constraints: {min: 1}", "takes no `constraints`"},
       }) {
    table(std::format("schema:\n  - {{name: id}}\n  - {{{}}}", yaml));
    EXPECT_THAT(problems(), one_problem("tables/t.yml:4", message)) << yaml;
  }
  table("schema: [{name: a, type: decimal(10,2)}]");
  EXPECT_THAT(problems(), testing::HasSubstr("a value with a comma needs quotes"));
}

TEST_F(ProjectFiles, WrongSourcesAreRefused) {
  for (const auto& [yaml, message] :
       std::vector<Mistake>{{"{format: csv}", "needs a `path`"},
                            {"{path: a, format: xml}", "csv, json, parquet, debezium, dms or avro"},
                            {"{path: a, format: json, delimiter: ;}", "format: csv"},
                            {"{path: a, delimiter: '\"'}", "no quote"}}) {
    write("tables/t.yml", "source: " + yaml);
    EXPECT_THAT(problems(), one_problem("tables/t.yml:1", message)) << yaml;
  }
}

TEST_F(ProjectFiles, SourceMayNotOverlapTheLake) {
  std::filesystem::create_directory_symlink(root(), root() / "link");
  for (const char* path : {".", "./", "..", "/", "lake", "lake/silver/t/data", "*", "**/*.parquet", "l*/*", "link"}) {
    write("tables/t.yml", std::format("source: '{}'", path));
    EXPECT_THAT(problems(), one_problem("tables/t.yml:1", "overlaps the lake")) << path;
  }
  for (const char* path : {"*.csv", "lakeside", "lake/landing", "landing/**/*.json", "*/orders.csv"}) {
    write("tables/t.yml", std::format("source: '{}'", path));
    EXPECT_EQ(problems(), "") << path;
  }
}

TEST_F(ProjectFiles, TablesOwnKeysWinOverDefaultsAndMapsMerge) {
  settings(R"(defaults:
  owner: all@example.com
  domain: sales
  key: [id]
  sort_by: [id]
  source: {format: debezium, delimiter: ;}
  properties: {a: default, b: default, c: default}
)");
  const TableConfig config = load_table("owner: me@example.com\nsort_by: [ts]\nkey:\nproperties: {b: own, c: }");
  EXPECT_EQ(config.source.path, "landing/t");
  EXPECT_EQ(config.source.format, SourceFormat::kDebezium);
  EXPECT_FALSE(config.source.delimiter);
  EXPECT_FALSE(config.merges_by_key());
  EXPECT_EQ(config.settings.sort_by, std::vector<iceberg::SortTerm>{{"ts"}});
  EXPECT_THAT(config.settings.properties,
              testing::IsSupersetOf(
                  Properties{{"owner", "me@example.com"}, {"tarn.domain", "sales"}, {"a", "default"}, {"b", "own"}}));
  EXPECT_FALSE(config.settings.properties.contains("c"));
}

TEST_F(ProjectFiles, ModelsTakeTheDefaultsThatApply) {
  settings("defaults: {owner: a@example.com, key: id, partition_by: [a], sort_by: [a], write_mode: merge-on-read}");
  write("models/bare.sql", "SELECT '${KEPT}'");
  write("models/laid_out.sql", "SELECT 1 AS n");
  write("models/laid_out.yaml", "materialized: table\nsort_by: n desc");
  const Project project = load();
  const ModelConfig& bare = project.models.at(0);
  EXPECT_EQ(bare.file, "models/bare.sql");
  EXPECT_EQ(bare.sql, "SELECT '${KEPT}'");
  EXPECT_EQ(bare.settings.write_mode, WriteMode::kCopyOnWrite);
  EXPECT_EQ(bare.settings.properties.at("owner"), "a@example.com");
  EXPECT_TRUE(bare.settings.partition_by.empty() && bare.settings.sort_by.empty());
  EXPECT_EQ(project.models.at(1).settings.sort_by, (std::vector<iceberg::SortTerm>{{"n", true}}));
}

TEST_F(ProjectFiles, WrongModelFilesAreRefused) {
  write("models/m.sql", "SELECT 1");
  for (const auto& [yaml, message] :
       std::vector<Mistake>{{"materialized: ephemeral", "table, incremental or view"},
                            {"{materialized: view, sort_by: n}", "`sort_by` is for a model that stores rows"},
                            {"key: n", "`key` is for `materialized: incremental`"},
                            {"schema: [{name: n, pii: drop}]", "unknown key `pii`"},
                            {"write_mode: merge-on-read", "copy-on-write"},
                            {"source: a", "unknown key `source`"}}) {
    write("models/m.yml", yaml);
    EXPECT_THAT(problems(), one_problem("models/m.yml:1", message)) << yaml;
  }
  write("models/m.yml", "");
  write("models/m.yaml", "");
  write("models/lone.yml", "");
  write("models/sub/M.sql", "SELECT 1");
  EXPECT_EQ(problems(), R"(3 problems in the project's files
  models/lone.yml: there is no models/lone.sql for this file to describe
  models/m.yml: models/m.yaml already describes this model; keep one
  models/sub/M.sql: the model `M` is already declared in models/m.sql)");
}

}  // namespace
}  // namespace tarn::project
