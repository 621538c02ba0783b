#include "base/calendar.h"

#include <chrono>
#include <format>

namespace tarn {
namespace {

/// Takes the parts of a timestamp off the front of a text.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool at_end() const { return rest_.empty(); }

  bool skip(char expected) {
    if (!rest_.starts_with(expected)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool date(int32_t& days) {
    int year = 0;
    int month = 0;
    int day = 0;
    if (!(number(4, 9999, year) && skip('-') && number(2, 12, month) && skip('-') && number(2, 31, day))) return false;
    const std::chrono::year_month_day civil = std::chrono::year(year) / month / day;
    days = static_cast<int32_t>(std::chrono::sys_days(civil).time_since_epoch().count());
    return civil.ok();
  }

  bool time(int& seconds, int32_t& nanos) {
    int hour = 0;
    int minute = 0;
    int second = 0;
    if (!(number(2, 23, hour) && skip(':') && number(2, 59, minute))) return false;
    if (skip(':') && (!number(2, 59, second) || (skip('.') && !fraction(nanos)))) return false;
    seconds = (hour * 60 + minute) * 60 + second;
    return true;
  }

  bool offset(int& seconds) {
    if (skip('Z') || skip('z')) return true;
    const bool west = skip('-');
    int hours = 0;
    int minutes = 0;
    if (!(west || skip('+')) || !number(2, 23, hours)) return false;
    if ((skip(':') || !at_end()) && !number(2, 59, minutes)) return false;
    seconds = (hours * 60 + minutes) * (west ? -60 : 60);
    return true;
  }

 private:
  bool number(size_t width, int largest, int& value) {
    if (rest_.size() < width) return false;
    value = 0;
    for (size_t i = 0; i < width; ++i) {
      if (rest_[i] < '0' || rest_[i] > '9') return false;
      value = value * 10 + (rest_[i] - '0');
    }
    rest_.remove_prefix(width);
    return value <= largest;
  }

  bool fraction(int32_t& nanos) {
    int width = 0;
    for (int digit = 0; width < 9 && number(1, 9, digit); ++width) nanos = nanos * 10 + digit;
    for (int i = width; i < 9; ++i) nanos *= 10;
    return width > 0;
  }

  std::string_view rest_;
};

struct CivilDate {
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
};

/// Whole 400-year cycles are counted apart, since std::chrono::year has only 16 bits.
CivilDate civil_date(int64_t days) {
  constexpr int64_t kDaysPerCycle = 146'097;
  const std::chrono::year_month_day date = std::chrono::sys_days(std::chrono::days(days % kDaysPerCycle));
  return {int{date.year()} + days / kDaysPerCycle * 400, unsigned{date.month()}, unsigned{date.day()}};
}

}  // namespace

[[gnu::flatten]] std::optional<Timestamp> parse_timestamp(std::string_view text) {
  TimeScanner scanner(text);
  Timestamp parsed;
  int32_t days = 0;
  int seconds = 0;
  int offset_seconds = 0;
  if (!scanner.date(days)) return std::nullopt;
  parsed.has_time = scanner.skip('T') || scanner.skip(' ');
  if (parsed.has_time) {
    if (!scanner.time(seconds, parsed.nanos)) return std::nullopt;
    parsed.has_offset = !scanner.at_end();
    scanner.skip(' ');
    if (parsed.has_offset && !scanner.offset(offset_seconds)) return std::nullopt;
  }
  if (!scanner.at_end()) return std::nullopt;
  parsed.seconds = int64_t{days} * 86'400 + seconds - offset_seconds;
  return parsed;
}

std::optional<int32_t> parse_date(std::string_view text) {
  TimeScanner scanner(text);
  int32_t days = 0;
  return scanner.date(days) && scanner.at_end() ? std::optional(days) : std::nullopt;
}

std::optional<int64_t> parse_time(std::string_view text) {
  TimeScanner scanner(text);
  int seconds = 0;
  int32_t nanos = 0;
  if (!scanner.time(seconds, nanos) || !scanner.at_end()) return std::nullopt;
  return seconds * kMicrosPerSecond + nanos / 1000;
}

std::string format_date(int32_t days) {
  const auto date = civil_date(days);
  return std::format("{:0{}}-{:02}-{:02}", date.year, date.year < 0 ? 5 : 4, date.month, date.day);
}

std::string format_time(int64_t micros) {
  const int64_t seconds = micros / kMicrosPerSecond;
  std::string text = std::format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (micros % kMicrosPerSecond != 0) text += std::format(".{:06}", micros % kMicrosPerSecond);
  return text;
}

std::string format_timestamp(int64_t micros) {
  const int64_t in_day = (micros % kMicrosPerDay + kMicrosPerDay) % kMicrosPerDay;
  return format_date(static_cast<int32_t>(floor_divide(micros, kMicrosPerDay))) + "T" + format_time(in_day);
}

int64_t hour_stamp(int64_t micros) {
  const int64_t days = floor_divide(micros, kMicrosPerDay);
  const auto date = civil_date(days);
  const int64_t day_stamp = (date.year * 100 + date.month) * 100 + date.day;
  return day_stamp * 100 + (micros - days * kMicrosPerDay) / kMicrosPerHour;
}

}  // namespace tarn
