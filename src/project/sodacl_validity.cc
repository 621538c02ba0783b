#include "project/sodacl_validity.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>

#include "base/text.h"
#include "project/check_sql.h"
#include "project/sodacl_formats.h"

namespace tarn::project {
namespace {

constexpr auto kSodaValidityKeys = std::to_array<std::string_view>(
    {"missing values", "missing format", "missing regex", "valid values", "valid format", "valid regex", "valid min",
     "valid max", "valid length", "valid min length", "valid max length", "invalid values", "invalid format",
     "invalid regex", "include null"});

/// Each condition is empty if its key is absent.
class ColumnRules {
 public:
  ColumnRules(SodaItem& item, const YamlNode* configured, std::string column)
      : item_(item), reader_(item.reader()), configured_(configured), column_(std::move(column)) {}

  /// The check's own, or else the configuration's.
  const YamlNode* find(std::string_view key) {
    const YamlNode* own = item_.key(key);
    return own != nullptr ? own : find_configured(key);
  }

  /// `KIND values`, `KIND format` and `KIND regex`.
  std::vector<std::string> matches(std::string_view kind) {
    const SodaFormat* named = format(std::format("{} format", kind));
    return {is_listed(std::format("{} values", kind)),
            named != nullptr ? sql_matches(column_, named->pattern, RegexMatch::kWhole) : "",
            matches_regex(std::format("{} regex", kind))};
  }

  const SodaFormat* format(std::string_view key) {
    const YamlNode* node = find(key);
    const auto name = reader_.text(node);
    if (!name) return nullptr;
    if (const auto known = soda_formats().find(*name); known != soda_formats().end()) return &known->second;
    const auto names = std::ranges::to<std::vector>(std::views::keys(soda_formats()));
    const auto nearest = nearest_name(*name, names);
    reader_.refuse_value(*node,
                         nearest ? std::format("a format such as `{}`", *nearest) : "one of " + join(names, ", "));
    static const SodaFormat refused;  // so that the check is not also said to lack a rule
    return &refused;
  }

  std::string compares(std::string_view expression, std::string_view comparison, std::string_view key) {
    const YamlNode* node = find(key);
    const auto text = reader_.text(node);
    if (!text) return "";
    if (!parse_number(*text)) reader_.refuse_value(*node, "a number");
    return std::format("{} {} {}", expression, comparison, *text);
  }

 private:
  const YamlNode* find_configured(std::string_view key) const {
    return configured_ != nullptr ? configured_->find(key) : nullptr;
  }

  /// The check's list and the configuration's count together.
  std::string is_listed(std::string_view key) {
    std::vector<std::string> values;
    for (const YamlNode* list : {item_.key(key), find_configured(key)}) {
      if (list != nullptr && list->kind == YamlNode::Kind::kList && list->children.empty()) {
        reader_.refuse(*list, std::format("`{}` is empty", key));
      }
      for (const YamlNode& value : reader_.items(list)) {
        values.push_back(sql_value(reader_.cell(value).value_or("")));
      }
    }
    return values.empty() ? "" : sql_in(column_, values);
  }

  std::string matches_regex(std::string_view key) {
    const YamlNode* node = find(key);
    const auto pattern = reader_.text(node);
    if (!pattern) return "";
    if (const auto problem = regex_problem(*pattern); problem && *pattern == node->written) {
      reader_.refuse(*node, *problem);
    } else if (problem) {
      reader_.refuse_value(*node, "a regular expression that RE2 takes");
    }
    return sql_matches(column_, *pattern, RegexMatch::kAnywhere);
  }

  SodaItem& item_;
  ValueReader& reader_;
  const YamlNode* configured_;
  std::string column_;
};

}  // namespace

SodaValidity read_soda_validity(SodaItem& item, const catalog::TableName& table, const SodaName& column,
                                SodaRules rules) {
  const auto configured = item.declared().columns.find({table, lower_case(column.text())});
  ColumnRules given(item, configured != item.declared().columns.end() ? &configured->second : nullptr, column.sql());
  SodaValidity validity{.missing = sql_any(given.matches("missing")), .number = column.sql()};
  if (rules == SodaRules::kMissing) return validity;

  const SodaFormat* format = given.format("valid format");
  if (format != nullptr && format->is_number) validity.number = format->sql_number(column.sql());
  std::vector<std::string> demands = given.matches("valid");
  const std::string length = sql_length(column.sql());
  demands.push_back(given.compares(validity.number, ">=", "valid min"));
  demands.push_back(given.compares(validity.number, "<=", "valid max"));
  demands.push_back(given.compares(length, "=", "valid length"));
  demands.push_back(given.compares(length, ">=", "valid min length"));
  demands.push_back(given.compares(length, "<=", "valid max length"));

  std::vector<std::string> faults = given.matches("invalid");
  if (const std::string valid = sql_all(demands); !valid.empty()) faults.push_back(sql_not(valid));
  validity.invalid = sql_any(faults);
  validity.null_is_invalid = item.reader().boolean(given.find("include null")).value_or(false);
  return validity;
}

bool is_soda_validity_key(std::string_view key) { return std::ranges::contains(kSodaValidityKeys, key); }

}  // namespace tarn::project
