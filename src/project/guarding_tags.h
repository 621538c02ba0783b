#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/text.h"

namespace tarn::project {

/// Whether a tag marks values that tarn keeps from pages and language models, whatever the policy says.
inline bool is_guarding_tag(const std::string& name, const std::string& value) {
  constexpr auto kGuardedWords = std::to_array<std::string_view>(
      {"pii", "personal", "confidential", "classif", "sensitiv", "restricted", "secret", "private"});
  constexpr auto kHarmlessValues = std::to_array<std::string_view>({"public", "internal", "none", "false", "no"});
  const std::string both = lower_case(name + ' ' + value);
  return !std::ranges::contains(kHarmlessValues, lower_case(value)) &&
         std::ranges::any_of(kGuardedWords, [&](std::string_view word) { return both.contains(word); });
}

}  // namespace tarn::project
