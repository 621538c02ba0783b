#include "base/measures.h"

#include <array>
#include <charconv>
#include <cmath>
#include <format>
#include <utility>

#include "base/text.h"

namespace tarn {

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  using namespace std::chrono_literals;
  constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::chrono::milliseconds>>(
      {{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}});
  if (text == "0") return 0ms;
  uint32_t number = 0;
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data(), end, number);
  for (const auto& [unit, length] : kUnits) {
    if (error == std::errc() && trim({rest, end}) == unit && length * number <= 24h * 36500) return length * number;
  }
  return std::nullopt;
}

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
