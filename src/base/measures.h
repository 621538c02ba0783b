#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tarn {

constexpr double to_seconds(int64_t micros) { return static_cast<double>(micros) / 1e6; }

/// "500ms", "30s", "5m", "2h", "14d" or "0", up to a century.
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

/// The largest unit and the next, rounded down: "250ms", "45s", "15m", "2h 5m", "30d".
std::string format_duration(double seconds);

/// "99.95%" for 0.9995. It is rounded down to four places, so only the whole is "100%".
std::string format_percent(double fraction);

}  // namespace tarn
