#include "project/sodacl_line.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>

#include "base/error.h"
#include "base/sql_text.h"
#include "base/text.h"
#include "project/check_sql.h"

namespace tarn::project {
namespace {

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// "1d6h", "30m"
std::optional<double> parse_soda_seconds(std::string_view text) {
  if (text.empty()) return std::nullopt;
  double seconds = 0;
  while (!text.empty()) {
    const size_t digits = text.find_first_not_of("0123456789");
    if (digits == std::string_view::npos) return std::nullopt;
    const auto count = parse_number(text.substr(0, digits));
    const char unit = text[digits];
    const int length = unit == 'd' ? 86400 : unit == 'h' ? 3600 : unit == 'm' ? 60 : unit == 's' ? 1 : 0;
    if (!count || length == 0) return std::nullopt;
    seconds += *count * length;
    text.remove_prefix(digits + 1);
  }
  return seconds;
}

}  // namespace

void refuse_sodacl(std::string message) { throw Error(ErrorKind::kProject, std::move(message)); }

std::string SodaName::text() const { return join(parts, "."); }

std::string SodaName::sql() const {
  std::vector<std::string> quoted;
  std::ranges::transform(parts, std::back_inserter(quoted), quote_identifier);
  return join(quoted, ".");
}

char SodaLine::peek() {
  at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
  return text_[at_];
}

std::string_view SodaLine::take_until(std::string_view stops) {
  const size_t start = at_;
  at_ = std::min({text_.find_first_of(stops, at_), text_.find_first_of(" \t\r\n", at_), text_.size()});
  return std::string_view(text_).substr(start, at_ - start);
}

bool SodaLine::accept(std::string_view words) {
  const size_t start = at_;
  for (const auto part : std::views::split(words, ' ')) {
    const std::string_view word(part);
    peek();
    if (!std::string_view(text_).substr(at_).starts_with(word) ||
        (is_word_character(word.back()) && is_word_character(text_[at_ + word.size()]))) {
      at_ = start;
      return false;
    }
    at_ += word.size();
  }
  return true;
}

void SodaLine::expect(std::string_view words) {
  if (!accept(words)) refuse_sodacl(std::format("`{}` is missing", words));
}

bool SodaLine::at_end() {
  peek();
  return at_ == text_.size();
}

void SodaLine::expect_end() {
  if (!at_end()) refuse_sodacl(std::format("it should end after {} characters", trim(text_.substr(0, at_)).size()));
}

std::string SodaLine::name_part() {
  const char open = text_[at_];
  if (open != '"' && open != '`' && open != '[') return std::string(take_until("<=>!()[],."));
  const char close = open == '[' ? ']' : open;
  std::string part;
  for (++at_; at_ < text_.size(); ++at_) {
    if ((text_[at_] == '\\' || text_[at_] == close) && text_[at_ + 1] == close) {
      ++at_;
    } else if (text_[at_] == close) {
      ++at_;
      return part;
    }
    part += text_[at_];
  }
  refuse_sodacl(std::format("a name that starts with {} must end with {}", open, close));
}

SodaName SodaLine::name() {
  SodaName name{{peek() == '.' ? "0" : name_part()}};  // an argument may be a number, such as .5
  while (text_[at_] == '.') {
    ++at_;
    name.parts.push_back(name_part());
  }
  if (std::ranges::any_of(name.parts, &std::string::empty)) refuse_sodacl("a name is missing");
  return name;
}

std::vector<SodaName> SodaLine::names() {
  if (!accept("(")) return {name()};
  std::vector<SodaName> list = {name()};
  while (accept(",")) list.push_back(name());
  if (!accept(")")) refuse_sodacl("`)` is missing; a name with a space or a sign in it needs double quotes");
  return list;
}

std::string SodaLine::filter_name() { return peek() == '[' ? name().text() : ""; }

SodaMetric SodaLine::metric() {
  SodaMetric metric{.name = name().text()};
  if (peek() == '(') metric.arguments = names();
  return metric;
}

double SodaLine::bound(SodaThreshold::Unit& unit) {
  peek();
  const std::string_view text = take_until("%)]");
  if (const auto number = parse_number(text)) {
    unit = accept("%") ? SodaThreshold::Unit::kPercent : SodaThreshold::Unit::kNone;
    return *number;
  }
  const auto seconds = parse_soda_seconds(text);
  if (!seconds) refuse_sodacl("a threshold must be a number such as 10, 0.5 or 5%, or a time such as 1d6h or 30m");
  unit = SodaThreshold::Unit::kSeconds;
  return *seconds;
}

SodaThreshold SodaLine::between() {
  using enum SodaThreshold::Unit;
  Range range;
  SodaThreshold::Unit low_unit = kNone;
  SodaThreshold::Unit high_unit = kNone;
  range.includes_low = accept("[") || !accept("(");
  range.low = bound(low_unit);
  expect("and");
  range.high = bound(high_unit);
  range.includes_high = accept("]") || !accept(")");
  if ((low_unit == kSeconds) != (high_unit == kSeconds)) refuse_sodacl("both bounds must be times, or neither");
  if (range.low > range.high) refuse_sodacl("the lower bound comes first");
  expect_end();
  return {range, std::max(low_unit, high_unit)};
}

SodaThreshold SodaLine::threshold() {
  if (accept("between")) return between();
  if (accept("not between")) {
    const SodaThreshold inside = between();
    return {inside.range.negated(), inside.unit};
  }
  for (const std::string_view comparison : {"<=", ">=", "<>", "!=", "<", ">", "="}) {
    if (!accept(comparison)) continue;
    SodaThreshold threshold;
    threshold.range = compared_with(comparison, bound(threshold.unit)).value_or(Range());
    expect_end();
    return threshold;
  }
  refuse_sodacl("a threshold starts with =, !=, <, <=, >, >=, `between` or `not between`");
}

}  // namespace tarn::project
