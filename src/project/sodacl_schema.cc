#include "project/sodacl_schema.h"

#include <algorithm>
#include <format>

#include "project/check_sql.h"
#include "project/odcs_types.h"
#include "project/sodacl_levels.h"

namespace tarn::project {
namespace {

constexpr int64_t kHighestColumnIndex = 1'000'000;

std::vector<std::string> read_schema_names(SodaItem& level, std::string_view key) {
  std::vector<std::string> names;
  for (const YamlNode& name : level.reader().items(level.key(key))) {
    names.push_back(level.reader().cell(name).value_or(""));
  }
  return names;
}

/// A column without a type need only be there.
void read_schema_types(ValueReader& reader, const YamlNode* types, SchemaFaults& faults) {
  for (const YamlNode& column : reader.entries(types)) {
    if (!std::ranges::contains(faults.required, column.key)) faults.required.push_back(column.key);
    const auto name = column.kind == YamlNode::Kind::kNull ? std::nullopt : reader.text(&column);
    if (!name) continue;
    faults.typed.push_back({column.key, types_named(*name)});
    if (faults.typed.back().types.empty()) reader.refuse_value(column, "a type such as varchar, bigint or timestamp");
  }
}

SchemaFaults read_schema_demands(SodaItem& level) {
  ValueReader& reader = level.reader();
  if (level.has("when schema changes")) {
    refuse_sodacl("tarn does not run `when schema changes`; state the columns with `when mismatching columns`");
  }
  SchemaFaults faults{.required = read_schema_names(level, "when required column missing"),
                      .forbidden = read_schema_names(level, "when forbidden column present")};
  for (std::string& pattern : faults.forbidden) std::ranges::replace(pattern, '%', '*');
  read_schema_types(reader, level.key("when wrong column type"), faults);
  read_schema_types(reader, level.key("when mismatching columns"), faults);
  faults.allows_others = !level.has("when mismatching columns");
  for (const YamlNode& column : reader.entries(level.key("when wrong column index"))) {
    faults.placed.push_back({column.key, static_cast<int>(reader.count(&column, kHighestColumnIndex).value_or(0))});
  }
  return faults;
}

}  // namespace

std::vector<Check> read_soda_schema(SodaItem& item) {
  if (!item.has("fail") && !item.has("warn")) refuse_sodacl("it needs `warn` or `fail` below it");
  std::vector<Check> checks;
  for (const std::string_view key : {"fail", "warn"}) {
    const YamlNode* demands = item.reader().map(item.key(key));
    if (demands == nullptr) continue;
    SodaItem level(std::string(key), *demands, item.checks(), item.declared());
    level.read([&](const SodaLine& /*line*/) {
      if (demands->children.empty()) refuse_sodacl("it needs a key such as `when required column missing`");
      SodaLevels levels;
      (key == "fail" ? levels.fail : levels.warn) = SodaThreshold{above(0)};
      Check check = soda_check(item, {}, levels, read_schema_demands(level));
      if (!checks.empty()) check.name += " (warn)";
      checks.push_back(std::move(check));
    });
  }
  item.key("name");
  return checks;
}

}  // namespace tarn::project
