#include "project/dbt_tests.h"

#include <re2/re2.h>

#include <algorithm>
#include <format>
#include <utility>

#include "base/text.h"
#include "project/dbt_generic_tests.h"
#include "project/expectations.h"
#include "project/templating.h"
#include "project/value_reader.h"

namespace tarn::project {
namespace {

const TestTranslations& all_dbt_tests() {
  static const TestTranslations all = [] {
    TestTranslations tests = dbt_generic_tests();
    for (const auto& [name, translate] : expectations(true)) tests["dbt_expectations." + name] = translate;
    return tests;
  }();
  return all;
}

void render_jinja(YamlNode& node, const CheckSet& checks) {
  if (node.key == "description" || node.key == "meta") return;
  if (node.written.contains("{{") || node.written.contains("{%")) {
    node.written = render_sql(node.written, node.place, checks.project(), checks.problems()).sql;
  }
  for (YamlNode& child : node.children) render_jinja(child, checks);
}

/// A test's arguments and its config in one map: dbt takes each both nested and at the top.
YamlNode flat_arguments(const YamlNode* body, Problems& problems) {
  ValueReader reader(problems);
  YamlNode flat{.kind = YamlNode::Kind::kMap};
  const auto add = [&](const YamlNode& entry) {
    if (flat.find(entry.key) != nullptr) reader.refuse(entry, std::format("`{}` is given twice; keep one", entry.key));
    flat.children.push_back(entry);
  };
  for (const YamlNode& entry : reader.entries(body)) {
    if (entry.key == "arguments" || entry.key == "config") {
      std::ranges::for_each(reader.entries(body->find(entry.key)), add);
    } else if (entry.key != "test_name") {
      add(entry);
    }
  }
  return flat;
}

/// `warn_if` or `error_if`. Nothing if it is absent or says what the default does: any failure.
std::optional<Range> failure_threshold(Arguments& arguments, std::string_view key) {
  static const RE2 comparison(R"(\s*([<>=!]+)\s*(-?[\d.]+)\s*)");
  const YamlNode* node = arguments.take(key);
  if (node == nullptr) return std::nullopt;
  std::string sign;
  double count = 0;
  const auto range =
      RE2::FullMatch(node->written, comparison, &sign, &count) ? compared_with(sign, count) : std::nullopt;
  if (!range) arguments.refuse(*node, R"(a comparison such as ">10")");
  return count == 0 && (sign == "!=" || sign == "<>" || sign == ">") ? std::nullopt : range;
}

Check translate_dbt_test(const std::string& name, TestCall& call) {
  Arguments& arguments = call.arguments;
  const bool only_warns = arguments.word("severity", {"error", "warn"}) == "warn";
  const auto warn_if = failure_threshold(arguments, "warn_if");
  const auto error_if = failure_threshold(arguments, "error_if");
  call.needs_exact_count = warn_if || error_if;
  call.filter = call.optional_text("where");
  if (name.starts_with("dbt_expectations.")) call.narrow(call.optional_text("row_condition"));

  Assertion assertion = all_dbt_tests().at(lower_case(name))(call);
  if (assertion.fail_when && call.needs_exact_count) {
    arguments.problems().add(arguments.place(),
                             std::format("`{}` passes or fails as a whole; remove `warn_if` and `error_if`", name));
  }
  Check check = call.check(name, std::move(assertion.measure));
  const Range any_failure = assertion.fail_when.value_or(above(0));
  if (!only_warns) check.fail_when = error_if.value_or(any_failure);
  if (only_warns || call.needs_exact_count) check.warn_when = warn_if.value_or(any_failure);
  if (const YamlNode* own_name = arguments.take("name")) check.name = arguments.text(own_name);
  if (arguments.flag("store_failures")) {
    arguments.problems().add(arguments.place(), "`store_failures` is not supported; `tarn check` prints failing rows");
  }
  arguments.ignore({"description", "tags", "meta"});
  arguments.refuse_rest();
  return check;
}

}  // namespace

void read_dbt_test(const YamlNode& item, const catalog::TableName& table, const std::optional<std::string>& column,
                   CheckSet& checks) {
  Problems& problems = checks.problems();
  std::string name = item.written;
  const YamlNode* body = nullptr;
  if (const YamlNode* test_name = item.find("test_name")) {
    name = test_name->written;
    body = &item;
  } else if (item.kind == YamlNode::Kind::kMap && item.children.size() == 1) {
    name = item.children.front().key;
    body = item.find(name);
  } else if (item.kind != YamlNode::Kind::kScalar) {
    problems.add(item.place, "a test is a name, or a name with its arguments indented below it");
    return;
  }

  YamlNode flat = flat_arguments(body, problems);
  if (column) flat.children.push_back({YamlNode::Kind::kScalar, "column_name", *column, item.place, {}});
  TestCall call{.arguments = Arguments(&flat, std::format("`{}`", name), item.place, problems),
                .is_dbt = true,
                .table = table,
                .find_table = [&](const YamlNode& other) {
                  return read_relation(other.written, other.place, checks.project(), problems);
                }};
  if (!call.arguments.flag("enabled", true)) return;
  if (!all_dbt_tests().contains(lower_case(name))) {
    problems.add(item.place, unknown_name("test", name, test_names(all_dbt_tests()),
                                          "macros are not run, so write it as `dbt_utils.expression_is_true`, or as "
                                          "a `failed rows` check in SodaCL"));
    return;
  }
  render_jinja(flat, checks);
  checks.add(table, translate_dbt_test(name, call));
}

}  // namespace tarn::project
