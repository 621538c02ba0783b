#include "project/sodacl_formats.h"

#include <format>

#include "project/check_sql.h"

namespace tarn::project {
namespace {

using SodaFormats = std::map<std::string, SodaFormat>;

std::string amid_spaces(std::string_view pattern) { return std::format(" *(?:{}) *", pattern); }

/// Digits with perhaps a fraction after one of `marks`; whole numbers if there are none.
std::string numeral_pattern(std::string_view digit, std::string_view marks) {
  return marks.empty() ? std::format("{}+", digit) : std::format("(?:{0}*[{1}])?{0}+", digit, marks);
}

/// Zero is both positive and negative.
void add_signed_formats(SodaFormats& formats, const std::string& name, std::string_view marks, std::string_view unit) {
  const std::string number = numeral_pattern(R"(\d)", marks);
  const auto add = [&](const std::string& prefix, const std::string& pattern) {
    formats[prefix + name] = {amid_spaces(std::format("(?:{}){}", pattern, unit)), true};
  };
  add("", "[-+]? *" + number);
  add("positive ", R"(\+? *)" + number);
  add("negative ", std::format("- *{}|{}", number, numeral_pattern("0", marks)));
}

void add_number_formats(SodaFormats& formats) {
  add_signed_formats(formats, "integer", "", "");
  for (const auto& [suffix, marks] : {std::pair{"", ".,"}, {" point", "."}, {" comma", ","}}) {
    add_signed_formats(formats, std::string("decimal") + suffix, marks, "");
    add_signed_formats(formats, std::string("percentage") + suffix, marks, " *%");
  }
  const auto money = [](std::string_view amount) {
    return amid_spaces(std::format("[-+]? *{} *(?:[A-Z]{{3}}|[a-z]{{3}})", amount));
  };
  formats["money"] = {money(numeral_pattern(R"(\d)", ".,")), true};
  formats["money point"] = {money(R"(\d{1,3}(?:,\d{3})*(?:\.\d+)?)"), true, ","};
  formats["money comma"] = {money(R"(\d{1,3}(?:\.\d{3})*(?:,\d+)?)"), true, "."};
}

void add_time_formats(SodaFormats& formats) {
  const std::string day = R"((?:0?[1-9]|[12]\d|3[01]))";
  const std::string month = "(?:0?[1-9]|1[0-2])";
  const std::string year = R"((?:[12]\d)?\d{2})";
  formats["date us"] = {amid_spaces(std::format("{}[-./]{}[-./]{}", month, day, year))};
  formats["date eu"] = {amid_spaces(std::format("{}[-./]{}[-./]{}", day, month, year))};
  formats["date inverse"] = {amid_spaces(std::format("{}[-./]{}[-./]{}", year, month, day))};

  const std::string hour = R"((?:[01]?\d|2[0-3]))";
  for (const auto& [clock, hours] : {std::pair{"24h", hour}, {"12h", R"((?:0?\d|1[0-2]))"}}) {
    const std::string minutes = hours + R"(:[0-5]?\d)";
    const std::string seconds = R"((?::[0-5]?\d(?:[.,]\d+)?))";
    formats[std::format("time {} nosec", clock)] = {amid_spaces(minutes)};
    formats[std::format("time {}", clock)] = {amid_spaces(std::format("{}{}?", minutes, seconds))};
    formats[std::format("timestamp {}", clock)] = {amid_spaces(minutes + seconds)};
  }

  const std::string calendar_week_or_ordinal =
      R"((?:0[1-9]|1[0-2])-?(?:0[1-9]|[12]\d|3[01])|W[0-5]\d(?:-?[1-7])?|[0-3]\d{2})";
  formats["date iso 8601"] = {
      amid_spaces(std::format(R"([12]\d{{3}}-?(?:{0})(?:[ T]{1}(?:{2}(?:{2}(?:[.,]\d+)?)?)?(?:Z|[-+]{1}{2})?)?)",
                              calendar_week_or_ordinal, hour, R"(:?[0-5]\d)"))};
}

/// Eight groups, of which `::` stands for one or more and an IPv4 address may be the last two.
std::string ipv6_pattern() {
  const std::string group = "[[:xdigit:]]{1,4}";
  const std::string ipv4 = R"((?:(?:25[0-5]|2[0-4]\d|[01]?\d?\d)\.){3}(?:25[0-5]|2[0-4]\d|[01]?\d?\d))";
  std::string pattern = std::format("(?:{0}:){{7}}{0}|(?:{0}:){{6}}{1}", group, ipv4);
  for (int before = 0; before <= 7; ++before) {
    pattern += before == 0 ? "|::" : std::format("|(?:{}:){{{}}}:", group, before);
    if (before == 7) break;
    const std::string mixed = before <= 5 ? std::format("|(?:{}:){{0,{}}}{}", group, 5 - before, ipv4) : "";
    pattern += std::format("(?:(?:{0}:){{0,{1}}}{0}{2})?", group, 6 - before, mixed);
  }
  return std::format("(?:{})(?:%[[:alnum:]]+)?", pattern);
}

SodaFormats all_soda_formats() {
  SodaFormats formats;
  add_number_formats(formats);
  add_time_formats(formats);
  formats["uuid"] = {"[[:xdigit:]]{8}(?:-[[:xdigit:]]{4}){3}-[[:xdigit:]]{12}"};
  formats["ip address"] = formats["ipv4 address"] = {R"(\d{1,3}(?:\.\d{1,3}){3})"};
  formats["ipv6 address"] = {ipv6_pattern()};
  formats["email"] = {R"([-+.%\w\x{C0}-\x{233}]+@[-.%\w\x{C0}-\x{233}]+\.[[:alpha:]]{2,4})"};
  formats["phone number"] = {R"((?:(?:\+\d\d?\s)?\(?\d{3}\)?[-.\s])?\d{3}[-.\s]\d{4})"};
  formats["credit card number"] = {R"(\d{14,19}|\d{4}(?:-\d{4}){3}|\d{4}(?: \d{4}){3})"};
  return formats;
}

}  // namespace

std::string SodaFormat::sql_number(std::string_view expression) const {
  const std::string_view marks = thousands.empty() ? ".," : thousands == "," ? "." : ",";
  return std::format("TRY_CAST(replace(regexp_replace({}, '[^-0-9{}]', '', 'g'), ',', '.') AS DOUBLE)",
                     sql_as_text(expression), marks);
}

const std::map<std::string, SodaFormat>& soda_formats() {
  static const SodaFormats formats = all_soda_formats();
  return formats;
}

}  // namespace tarn::project
