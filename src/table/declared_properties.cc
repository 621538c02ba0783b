#include "table/declared_properties.h"

#include <format>
#include <ranges>

#include "base/text.h"

namespace tarn::table {
namespace {

constexpr std::string_view kDeclaredKeysProperty = "tarn.declared-properties";

}  // namespace

void declare_properties(TableDraft& draft, const iceberg::Properties& declared) {
  const iceberg::Properties& current = draft.metadata().properties;
  std::vector<std::string> dropped;
  if (const auto earlier = current.find(kDeclaredKeysProperty); earlier != current.end()) {
    const std::string list = std::format(",{},", earlier->second);  // not split, since a column's name may have a comma
    for (const std::string& key : current | std::views::keys) {
      if (!declared.contains(key) && list.contains(std::format(",{},", key))) dropped.push_back(key);
    }
  }
  draft.remove_properties(dropped);

  iceberg::Properties properties = declared;
  properties.emplace(kDeclaredKeysProperty, join(declared | std::views::keys | std::ranges::to<std::vector>(), ","));
  draft.set_properties(properties);
}

}  // namespace tarn::table
