#include <format>

#include "project/project_fixture.h"

namespace tarn::project {
namespace {

using iceberg::Value;
using testing::ElementsAre;
using testing::HasSubstr;

class Odcs : public ProjectFiles {
 protected:
  /// The objects start on line 4.
  void contract(const std::string& objects) {
    write("c.odcs.yaml", "kind: DataContract\napiVersion: v3.1.0\nschema:\n" + objects);
  }
  /// One object, whose properties start on line 6.
  TableConfig with_properties(const std::vector<std::string>& properties, const std::string& own_keys = "") {
    std::string text = "- name: orders\n  properties:\n";
    for (const std::string& property : properties) text += std::format("  - {{{}}}\n", property);
    contract(text);
    return load_table("contract: c.odcs.yaml\n" + own_keys);
  }
};

TEST_F(Odcs, TypesComeFromTheLogicalAndThePhysicalOne) {
  for (const auto& [yaml, type] : std::vector<std::pair<std::string, std::string>>{
           {"logicalType: string, physicalType: VARCHAR(2)", "string"},
           {"logicalType: string, physicalType: uuid", "uuid"},
           {"logicalType: string, physicalType: int", "string"},
           {"logicalType: integer", "long"},
           {"logicalType: integer, physicalType: int", "int"},
           {"logicalType: integer, physicalType: int unsigned", "long"},
           {"logicalType: integer, physicalType: int, logicalTypeOptions: {format: i64}", "long"},
           {"logicalType: integer, logicalTypeOptions: {format: u64}", "decimal(20, 0)"},
           {"logicalType: number", "double"},
           {"logicalType: number, physicalType: 'NUMERIC(10, 2)'", "decimal(10, 2)"},
           {"logicalType: number, physicalType: NUMBER(5)", "decimal(5, 0)"},
           {"logicalType: number, physicalType: numeric", "unknown"},
           {"logicalType: number, physicalType: serial", "int"},
           {"logicalType: boolean, physicalType: tinyint(1)", "boolean"},
           {"logicalType: date, physicalType: timestamp(3) with time zone", "timestamptz"},
           {"logicalType: date, physicalType: timestamp without time zone", "timestamp"},
           {"logicalType: timestamp, logicalTypeOptions: {timezone: true}", "timestamptz"},
           {"logicalType: object, physicalType: json", "unknown"},
           {"physicalType: bytea", "binary"},
           {"logicalType: array, items: {properties: [{name: a b, logicalType: time}, {name: c}]}",
            R"(list<struct<"a b": time>>)"},
       }) {
    EXPECT_EQ(to_string(with_properties({"name: c, " + yaml}).columns.at(0).type), type) << yaml;
  }
}

TEST_F(Odcs, KeysAndPartitionsFollowTheirPositions) {
  const TableConfig config = with_properties({
      "name: a, logicalType: string, primaryKey: true, primaryKeyPosition: 10, partitioned: true",
      "name: Bee, physicalName: b, logicalType: integer, primaryKey: true, primaryKeyPosition: 2, required: true",
      "name: at, logicalType: timestamp, partitioned: true, partitionKeyPosition: 1, description: 'In ${UNIT}'",
  });
  EXPECT_THAT(config.key, ElementsAre("b", "a"));
  EXPECT_EQ(config.mode, TableMode::kUpsert);
  EXPECT_TRUE(config.columns.at(1).required);
  EXPECT_EQ(config.columns.at(2).description, "In ${UNIT}");
  EXPECT_THAT(config.settings.partition_by,
              ElementsAre(iceberg::PartitionTerm{"at", {iceberg::TransformKind::kDay}}, iceberg::PartitionTerm{"a"}));
  EXPECT_THAT(load().warnings, testing::IsEmpty());
}

TEST_F(Odcs, ExclusiveBoundsAreReadInBothVersionsForms) {
  const TableConfig config = with_properties({
      "name: a, logicalType: integer, logicalTypeOptions: {minimum: 1, exclusiveMinimum: true, maximum: 5, "
      "exclusiveMaximum: false}",
      "name: b, logicalType: integer, logicalTypeOptions: {exclusiveMaximum: 9, format: u8}",
  });
  const Constraints& a = config.columns.at(0).constraints;
  const Constraints& b = config.columns.at(1).constraints;
  EXPECT_FALSE(a.min || a.exclusive_max || b.max);
  EXPECT_EQ(a.exclusive_min, Value(int64_t{1}));
  EXPECT_EQ(a.max, Value(int64_t{5}));
  EXPECT_EQ(b.min, Value(int64_t{0}));
  EXPECT_EQ(b.exclusive_max, Value(int64_t{9}));
}

TEST_F(Odcs, TheTablesOwnKeysWin) {
  settings("defaults: {key: z, description: default}");
  const TableConfig config = with_properties(
      {"name: a, logicalType: string, primaryKey: true, partitioned: true",
       "name: b, logicalType: number, physicalType: numeric, required: true, logicalTypeOptions: {minimum: 0.5}",
       "name: c, logicalType: string, classification: restricted"},
      "partition_by:\nschema: [{name: d}, {name: B, type: 'decimal(4,1)'}, {name: e, renamed_from: c, pii: tokenize}]");
  EXPECT_THAT(config.key, ElementsAre("a"));
  EXPECT_TRUE(config.settings.partition_by.empty());
  ASSERT_EQ(config.columns.size(), 4);
  EXPECT_TRUE(config.columns[1].required);
  EXPECT_EQ(config.columns[1].constraints.min, Value(Int128{5}));
  EXPECT_EQ(config.columns[2].name, "e");
  EXPECT_EQ(config.settings.properties.at("tarn.column-tag.e.classification"), "restricted");
  EXPECT_THAT(load().warnings, testing::IsEmpty());
}

TEST_F(Odcs, EachRuleThatIsNotEnforcedIsTold) {
  for (const auto& [yaml, message] : std::vector<Mistake>{
           {"quality: [{type: text}]", "`quality` of `c` is not enforced"},
           {"relationships: [{to: a.b}]", "`relationships`"},
           {"unique: true", "`unique`"},
           {"requried: true", "no such key"},
           {"classification: restricted", "stored in the clear"},
           {"logicalType: number, physicalType: money", "is inferred"},
           {"logicalType: number, partitioned: true", "`partitioned`"},
           {"logicalType: integer, logicalTypeOptions: {multipleOf: 5}", "`multipleOf`"},
           {"logicalType: integer, logicalTypeOptions: {minimum: 0.5}", "no value of the column's type"},
           {"logicalType: string, logicalTypeOptions: {pattern: '(?!a)'}", "look-ahead"},
           {"logicalType: string, logicalTypeOptions: {format: email}", "`format`"},
           {"logicalType: date, logicalTypeOptions: {format: dd/MM/yyyy}", "`source.date_format`"},
           {"logicalType: timestamp, logicalTypeOptions: {defaultTimezone: Asia/Tokyo}", "read as UTC"},
           {"properties: [{name: d, logicalType: string, required: true}]", "`required` of `c.d`"},
           {"items: {properties: [{name: d, logicalType: string, classification: secret}]}", "`c.d` is classified"},
       }) {
    EXPECT_TRUE(with_properties({"name: c, " + yaml}).pii.empty());
    EXPECT_THAT(load().warnings, ElementsAre(one_problem("c.odcs.yaml:6", message))) << yaml;
  }
}

TEST_F(Odcs, AnObjectIsChosenByItsNameOrTheTables) {
  contract("- {name: a, properties: [{name: x}]}\n- {name: b, physicalName: b1, properties: [{name: y}]}");
  EXPECT_EQ(load_table("contract: {path: c.odcs.yaml, object: b1}").columns.at(0).name, "y");
  EXPECT_EQ(load_table("contract: c.odcs.yaml\nname: A").columns.at(0).name, "x");
  table("contract: c.odcs.yaml");
  EXPECT_THAT(problems(), one_problem("tables/t.yml:2", "one of a, b"));
  table("contract: {path: c.odcs.yaml, object: z}");
  EXPECT_THAT(problems(), one_problem("tables/t.yml:2", "no object `z`"));
}

TEST_F(Odcs, WrongContractsAreRefused) {
  table("contract: c.odcs.yaml\nschema: [{name: mail, pii: tokenize}]");
  EXPECT_THAT(problems(), one_problem("tables/t.yml:2", "there is no file"));
  write("c.odcs.yaml", "kind: DataContract\napiVersion: v2.2.2");
  EXPECT_THAT(problems(), one_problem("tables/t.yml:2", "not an ODCS 3 contract"));
  contract("- {name: a, properties: {x: y}}");
  EXPECT_THAT(problems(), one_problem("c.odcs.yaml:4", "must be a list"));
  contract("- {name: a, properties: [{name: x}, {name: X}]}");
  EXPECT_THAT(problems(), one_problem("c.odcs.yaml:4", "declared twice"));
  contract("- {name: a, properties: [{name: mail, physicalName: em}]}");
  EXPECT_THAT(problems(), one_problem("tables/t.yml:3", "is named `em` in the data"));
}

TEST_F(Odcs, AContractMayLieAmongTheTables) {
  write("tables/t.odcs.yaml", "kind: DataContract\napiVersion: v3.0.2");
  table("contract: tables/t.odcs.yaml");
  EXPECT_THAT(load().warnings, ElementsAre(HasSubstr("states no columns")));
}

}  // namespace
}  // namespace tarn::project
