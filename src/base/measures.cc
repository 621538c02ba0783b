#include "base/measures.h"

#include <array>
#include <cmath>
#include <format>
#include <utility>

namespace tarn {

std::string format_duration(double seconds) {
  constexpr auto kTimeUnits = std::to_array<std::pair<char, int64_t>>({{'d', 86400}, {'h', 3600}, {'m', 60}, {'s', 1}});
  const auto whole = static_cast<int64_t>(seconds);
  for (size_t i = 0; i < kTimeUnits.size(); ++i) {
    const auto [unit, length] = kTimeUnits[i];
    if (whole < length) continue;
    const int64_t rest = length == 1 ? 0 : whole % length / kTimeUnits[i + 1].second;
    return rest == 0 ? std::format("{}{}", whole / length, unit)
                     : std::format("{}{} {}{}", whole / length, unit, rest, kTimeUnits[i + 1].first);
  }
  return std::format("{}ms", static_cast<int64_t>(seconds * 1000));
}

std::string format_percent(double fraction) {
  constexpr double kBinaryError = 1e-8;
  return std::format("{}%", std::floor(fraction * 1e6 + kBinaryError) / 1e4);
}

}  // namespace tarn
