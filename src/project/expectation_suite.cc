#include "project/expectation_suite.h"

#include <format>
#include <utility>

#include "base/text.h"
#include "project/expectations.h"
#include "project/row_condition.h"

namespace tarn::project {
namespace {

/// Puts the suite's own values in for `{"$PARAMETER": NAME}`. False if it lacks one.
bool put_parameters_in(YamlNode& node, const YamlNode* parameters, Problems& problems) {
  if (const YamlNode* name = node.find("$PARAMETER")) {
    const YamlNode* value = parameters != nullptr ? parameters->find(name->written) : nullptr;
    if (value == nullptr) {
      problems.add(name->place, std::format("the parameter {} has no value; give it one in the suite's "
                                            "`suite_parameters`",
                                            quote_for_message(name->written)));
      return false;
    }
    node = {value->kind, node.key, value->written, node.place, value->children};
    return true;
  }
  bool is_complete = true;
  for (YamlNode& child : node.children) is_complete &= put_parameters_in(child, parameters, problems);
  return is_complete;
}

bool only_warns(Arguments& arguments) {
  return arguments.word("severity", {"critical", "warning", "info"}) != "critical";
}

void read_expectation(const YamlNode& node, const YamlNode* parameters, const catalog::TableName& table,
                      CheckSet& checks) {
  Problems& problems = checks.problems();
  Arguments entry(&node, "an expectation", node.place, problems);
  const YamlNode* type = entry.take("expectation_type");
  if (type == nullptr) type = entry.require("type");
  const YamlNode* written_kwargs = entry.take("kwargs");
  const bool is_warning = only_warns(entry);
  entry.ignore({"meta", "notes", "description", "id", "ge_cloud_id", "expectation_context", "rendered_content"});
  entry.refuse_rest();
  if (type == nullptr) return;

  const std::string name = entry.text(type);
  const auto translation = expectations(false).find(lower_case(name));
  if (translation == expectations(false).end()) {
    problems.add(type->place, unknown_name("expectation", name, test_names(expectations(false)),
                                           "write it as a `failed rows` check in SodaCL"));
    return;
  }
  YamlNode kwargs = written_kwargs != nullptr ? *written_kwargs : YamlNode();
  if (!put_parameters_in(kwargs, parameters, problems)) return;
  TestCall call{.arguments = Arguments(&kwargs, std::format("`{}`", name), type->place, problems),
                .table = table,
                .find_table = [&](const YamlNode& other) { return checks.resolve(other.written, other.place); }};
  call.filter = read_row_condition(call.arguments);
  Assertion assertion = translation->second(call);
  Check check = call.check(name, std::move(assertion.measure));
  (only_warns(call.arguments) || is_warning ? check.warn_when : check.fail_when) =
      assertion.fail_when.value_or(above(0));
  call.arguments.ignore({"result_format", "include_config", "catch_exceptions", "batch_id", "meta"});
  call.arguments.refuse_rest();
  checks.add(table, std::move(check));
}

}  // namespace

void read_expectation_suite(const YamlNode& file, const catalog::TableName& table, CheckSet& checks) {
  Arguments suite(&file, "a suite", file.place, checks.problems());
  const YamlNode* parameters = suite.take("suite_parameters");
  if (parameters == nullptr) parameters = suite.take("evaluation_parameters");
  for (const YamlNode& node : suite.items(suite.take("expectations")))
    read_expectation(node, parameters, table, checks);
  suite.ignore(
      {"name", "expectation_suite_name", "data_asset_name", "data_asset_type", "meta", "notes", "id", "ge_cloud_id"});
  suite.refuse_rest();
}

}  // namespace tarn::project
