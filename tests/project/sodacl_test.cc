#include <format>
#include <tuple>

#include "project/check_files.h"
#include "project/project_fixture.h"

namespace tarn::project {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class Sodacl : public ProjectFiles {
 protected:
  Sodacl() { table(""); }

  std::vector<std::string> names(const catalog::TableName& of = {"silver", "t"}) {
    Project project = load();
    std::vector<std::string> found;
    for (const Check& check : project.checks[of]) found.push_back(check.name);
    return found;
  }
  Check only(const std::string& item) {
    table("checks:\n  - " + item);
    return load().checks.at({"silver", "t"}).at(0);
  }
};

TEST_F(Sodacl, AListReplacesTheDefaults) {
  settings("defaults: {checks: [row_count > 0]}");
  write("models/m.sql", "SELECT 1");
  EXPECT_THAT(names(), ElementsAre("row_count > 0"));
  EXPECT_THAT(names({"gold", "m"}), ElementsAre("row_count > 0"));
  table("checks: [row_count > 1]");
  EXPECT_THAT(names(), ElementsAre("row_count > 1"));
  table("checks:");
  EXPECT_THAT(names(), ElementsAre());
}

TEST_F(Sodacl, AFileCountsOnceHoweverItIsReached) {
  write("checks/all.yml", "checks for T: [row_count > 0]\nchecks: [row_count > 1]");
  table("checks: [{file: checks/all.yml}, {file: ./checks/../checks/all.yml}]");
  EXPECT_THAT(names(), ElementsAre("row_count > 1", "row_count > 0"));
}

TEST_F(Sodacl, BareNamesAreTheProjectsOwn) {
  table("key: [id]\nhistory: true");
  write("models/Revenue.sql", "SELECT 1");
  write("checks/a.yml",
        "checks for t_history: [row_count > 1]\nchecks for REVENUE: [row_count > 2]\n"
        "checks for \"raw\".\"my t\": [row_count > 3]");
  EXPECT_THAT(names({"silver", "t_history"}), ElementsAre("row_count > 1"));
  EXPECT_THAT(names({"gold", "Revenue"}), ElementsAre("row_count > 2"));
  EXPECT_THAT(names({"raw", "my t"}), ElementsAre("row_count > 3"));
  write("checks/a.yml", "\nchecks for revenu: [row_count > 1]");
  EXPECT_THAT(problems(), one_problem("checks/a.yml:2", "did you mean `Revenue`?"));
}

TEST_F(Sodacl, AFileFromOutsideMayNameAForeignTableBare) {
  write("a.yml", "checks for trips: [row_count > 0]\nchecks for t: [row_count > 1]");
  const catalog::TableName trips{"raw", "trips"};
  EXPECT_THAT(read_check_file(load(), root() / "a.yml", std::vector{trips}), ElementsAre(testing::Key(trips)));
  write("a.yml", "checks for t: [row_count > 1]");
  EXPECT_THROW(read_check_file(load(), root() / "a.yml", std::vector{trips}), Error);
}

TEST_F(Sodacl, PercentagesAreComparedAsRoundedToTwoPlaces) {
  for (const auto& [threshold, passing, failing] :
       std::vector<std::tuple<std::string, double, double>>{{"= 0", 0.004, 0.006},
                                                            {"< 5", 4.994, 4.996},
                                                            {"<= 0.12", 0.125, 0.126},
                                                            {"<= 0.37", 0.374, 0.375},
                                                            {"< 0.001", 0.004, 0.006},
                                                            {"> 1.007", 1.006, 1.004},
                                                            {"not between 1 and 2", 2.006, 0.996}}) {
    const Range fails = only("missing_percent(a) " + threshold).fail_when.value_or(Range());
    EXPECT_FALSE(fails.contains(passing)) << threshold;
    EXPECT_TRUE(fails.contains(failing)) << threshold;
  }
}

TEST_F(Sodacl, AnomaliesOfRowCountAreVolume) {
  for (const char* line :
       {"anomaly detection for row_count", "anomaly score for row_count < default", "volume_sigma <= 3"}) {
    const Check check = only(line);
    EXPECT_TRUE(std::holds_alternative<Volume>(check.measure)) << line;
    EXPECT_FALSE(check.fail_when.value_or(Range()).contains(3)) << line;
    EXPECT_TRUE(check.fail_when && check.fail_when->contains(3.1)) << line;
  }
  const Check warning = only("anomaly detection for row_count: {warn_only: true}");
  EXPECT_TRUE(warning.warn_when && !warning.fail_when);
}

TEST_F(Sodacl, AVariablesValueIsUsedButNeverShown) {
  set_variable("TARN_TEST_LIMIT", "12");
  const Check check = only("row_count < ${TARN_TEST_LIMIT}: {samples limit: 5}");
  EXPECT_EQ(check.name, "row_count < ${TARN_TEST_LIMIT}");
  EXPECT_EQ(check.fail_when.value_or(Range()).high, 12);
  set_variable("TARN_TEST_LIMIT", "secret(");
  for (const char* item : {"row_count < ${TARN_TEST_LIMIT}", "row_count same as ${TARN_TEST_LIMIT}",
                           "invalid_count(a) = 0: {valid regex: \"${TARN_TEST_LIMIT}\"}"}) {
    table(std::format("checks:\n  - {}", item));
    EXPECT_THAT(problems(), testing::AllOf(HasSubstr("${TARN_TEST_LIMIT}"), Not(HasSubstr("secret")))) << item;
  }
}

TEST_F(Sodacl, ACheckThatCannotRunAsWrittenIsRefusedAtItsLine) {
  for (const auto& [yaml, message] :
       std::vector<Mistake>{{"row_cuont > 0", "did you mean `row_count`?"},
                            {"row_count", "needs a threshold"},
                            {"row_count > many", "must be a number"},
                            {"row_count > 1,000", "must be a number"},
                            {"row_count > 1 or so", "should end after 13 characters"},
                            {"row_count > 1d", "only freshness"},
                            {"row_count between 9 and 1", "lower bound comes first"},
                            {"row_count > 0: {warn: when > 5}", "or else `warn` and `fail`"},
                            {"row_count: {fail: '> 5'}", "such as `when > 0`"},
                            {"row_count > 0: {filtre: a}", "did you mean `filter`?"},
                            {"row_count > 0: {filter: }", "has no value"},
                            {"row_count > 0: yes", "further indented"},
                            {"{row_count > 0: , name: a}", "indent `name`"},
                            {"[row_count > 0]", "must be a check"},
                            {"missing_count(a, b) = 0", "takes one column"},
                            {"missing_count(a b) = 0", "needs double quotes"},
                            {"missing_count(\"a) = 0", "must end with"},
                            {"invalid_count(a) = 0", "say what is valid"},
                            {"invalid_count(a) = 0: {valid format: emial}", "`email`"},
                            {"invalid_count(a) = 0: {valid regex: '(?=a)'}", "RE2"},
                            {"invalid_count(a) = 0: {valid min: 1 OR true}", "a number"},
                            {"invalid_count(a) = 0: {valid values: [a, null]}", "in quotes"},
                            {"duplicate_count(a) = 0: {missing values: [x]}", "takes no key `missing values`"},
                            {"percentile(a, 95) > 0", "a fraction"},
                            {"freshness(a) < 1", "needs a time"},
                            {"mine > 0: {mine query: SELECT 1, filter: a}", "takes no key `filter`"},
                            {"failed rows: {name: a}", "either `fail condition` or `fail query`"},
                            {"values in (a, b) must exist in t (a)", "same number of columns"},
                            {"row_count same as t in other", "one data source"},
                            {"row_count same as t [daily]", "no section `filter"},
                            {"sum(a) diff = 0", "`source: orders`"},
                            {"schema: {fail: {when schema changes: any}}", "when mismatching columns"},
                            {"schema: {fail: {when wrong column type: {a: wide}}}", "a type such as"},
                            {"change for row_count < 5", "change-over-time"},
                            {"anomaly detection for avg(a)", "`row_count` only"},
                            {"group by: {query: a}", "`failed rows` query"},
                            {"file: absent.yml", "there is no file"}}) {
    table("checks:\n  - " + yaml);
    EXPECT_THAT(problems(), one_problem("tables/t.yml:3", message)) << yaml;
  }
}

TEST_F(Sodacl, SoIsASection) {
  write("models/m.sql", "SELECT 1");
  for (const auto& [yaml, message] : std::vector<Mistake>{
           {"automated monitoring: {}", "no such section"},
           {"checks for t: {row_count: 1}", "a list of checks"},
           {"checks for m: [completeness > 99]", "gold.m has none"},
           {"filter t [a]: {}", "needs `where`"},
           {"configurations for t: {valid min for a: 1}", "its own file"},
           {"for each dataset d: {datasets: [x%], checks: [row_count > 0]}", "match none"},
           {"reconciliation r: {datasets: {source: t, target: m}, checks: [rows diff = 0]}", "metrics only"},
           {"reconciliation r: {datasets: {source: {dataset: t, datasource: a}, target: t}, checks: []}",
            "one data source"}}) {
    write("checks/a.yml", "\n" + yaml);
    EXPECT_THAT(problems(), one_problem("checks/a.yml:2", message)) << yaml;
  }
}

TEST_F(Sodacl, WarnsOfWhatLooksLikeMoreThanItIs) {
  table("checks: [missing_count(a) < 5%]");
  write("checks/rules.txt", "");
  write("checks/README.md", "");
  EXPECT_THAT(load().warnings, ElementsAre(HasSubstr("rules.txt: this file is not read"), HasSubstr("is a count")));
}

}  // namespace
}  // namespace tarn::project
