#include "project/project_fixture.h"

namespace tarn::project {
namespace {

using namespace std::chrono_literals;

TEST_F(ProjectFiles, ReceiversAreNamedAfterTheirType) {
  settings(
      "alerts: [{type: slack, url: 'http://a'}, {type: slack, url: 'http://b', name: eu},"
      "{type: slack, url: 'http://c'}, {type: pagerduty, routing_key: k, url: 'http://d', owners: ann}]");
  std::vector<std::string> names;
  for (const AlertReceiver& receiver : load().signals.alerts) names.push_back(receiver.name);
  EXPECT_THAT(names, testing::ElementsAre("slack", "eu", "slack-2", "pagerduty"));
}

TEST_F(ProjectFiles, AWrongReceiverIsRefusedWithoutItsSecrets) {
  for (const auto& [yaml, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"'http://s3cret'", "needs a `type`"},
           {"[{type: slack}]", "needs `url`"},
           {"[{type: slack, url: 'ftp://s3cret'}]", "must start with https://"},
           {"[{type: slack, url: 'http://s3cret', routing_key: s3cret}]", "is for `type: pagerduty`"},
           {"[{type: pagerduty, url: 'http://s3cret'}]", "needs `routing_key`"},
           {"[{type: webhook, url: 'http://a', headers: s3cret}]", "must be a map"},
           {R"([{type: webhook, url: 'http://a', headers: {A: "s3cret\nB: c"}}])", "control character"},
           {"[{type: webhook, url: 'http://a', owners: []}]", "names nobody"},
           {"[{type: slack, url: 'http://a'}, {type: webhook, url: 'http://a', name: slack}]", "two receivers"}}) {
    settings("alerts: " + yaml);
    EXPECT_THAT(problems(), one_problem("tarn.yml:2", message)) << yaml;
    EXPECT_THAT(problems(), testing::Not(testing::HasSubstr("s3cret"))) << yaml;
  }
}

TEST_F(ProjectFiles, AnSloAddsToTheDefaults) {
  settings("defaults: {slo: {target: 95%}}");
  EXPECT_FALSE(load_table("").settings.slo);
  const Slo slo = load_table("slo: {freshness: 15m}").settings.slo.value();
  EXPECT_EQ(slo.freshness, 15min);
  EXPECT_EQ(slo.target, 0.95);
  EXPECT_EQ(slo.window, std::chrono::days(30));
}

TEST_F(ProjectFiles, AnSloThatCannotBeMeasuredIsRefused) {
  for (const auto& [yaml, message] : std::initializer_list<std::pair<std::string, std::string>>{
           {"{target: 99%}", "needs `freshness` or `completeness`"},
           {"{freshness: 0}", "longer than 0"},
           {"{freshness: 1h, target: 100%}", "below 100%"},
           {"{freshness: 1h, window: 1s}", "at least 1m"},
           {"{completeness: 0.99}", "a percentage"}}) {
    table("slo: " + yaml);
    EXPECT_THAT(problems(), one_problem("tables/t.yml:2", message)) << yaml;
  }
}

}  // namespace
}  // namespace tarn::project
