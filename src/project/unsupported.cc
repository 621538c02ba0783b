#include "project/unsupported.h"

#include <algorithm>
#include <array>
#include <format>
#include <ranges>
#include <span>

namespace tarn::project {
namespace {

struct Lacking {
  std::string_view scope;
  std::string_view words;
};

constexpr auto kLackingKeys = std::to_array<Lacking>({
    {"files", "policies.yml policies.yaml"},
    {"project", "engine llm"},
});

constexpr auto kLackingValues = std::to_array<Lacking>({
    {"format", "avro"},
});

bool is_lacking(std::span<const Lacking> list, std::string_view scope, std::string_view word) {
  const auto entry = std::ranges::find(list, scope, &Lacking::scope);
  return entry != list.end() && std::ranges::any_of(std::views::split(entry->words, ' '),
                                                    [&](auto listed) { return std::string_view(listed) == word; });
}

}  // namespace

bool is_unsupported_key(std::string_view section, std::string_view key) {
  return is_lacking(kLackingKeys, section, key);
}

bool is_unsupported_value(std::string_view key, std::string_view value) {
  return is_lacking(kLackingValues, key, value);
}

std::string not_supported(std::string_view what) {
  return std::format("{} is not supported by this version of tarn", what);
}

}  // namespace tarn::project
