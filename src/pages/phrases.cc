#include "pages/phrases.h"

#include <algorithm>
#include <format>
#include <ranges>
#include <vector>

#include "base/calendar.h"
#include "base/text.h"

namespace tarn::pages {

std::string plain(std::string_view text) {
  std::string result(text);
  std::ranges::replace(result, '`', '\'');
  return result;
}

std::string named(std::string_view text) { return std::format("`{}`", text.empty() ? "''" : plain(text)); }

std::string listed(std::span<const std::string> parts) {
  if (parts.size() < 2) return join(parts, "");
  return std::format("{} and {}", join(parts.first(parts.size() - 1), ", "), parts.back());
}

std::string listed_names(std::span<const std::string> names) {
  return listed(names | std::views::transform(named) | std::ranges::to<std::vector>());
}

std::string moment(int64_t micros) {
  const std::string text = format_timestamp(micros);
  const size_t time = text.find('T');
  return std::format("{} at {} UTC", text.substr(0, time), text.substr(time + 1, 5));
}

std::string percentage(double share) {
  if (share > 0 && share < 0.01) return "under 1%";
  if (share > 0.99 && share < 1 - 1e-12) return "over 99%";
  return std::format("{:.0f}%", share * 100);
}

}  // namespace tarn::pages
