#include "govern/pii_detector.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <deque>
#include <format>
#include <ranges>
#include <string>
#include <utility>

#include "base/text.h"
#include "govern/check_digits.h"

namespace tarn::govern {
namespace {

using project::PiiKind;

/// No form of a number is longer, and none has fewer digits among its first bytes.
constexpr size_t kLongestNumber = 48;
constexpr size_t kHeadBytes = 18;
constexpr int kLeastHeadDigits = 6;
/// How far before a number the words are read that say what it is.
constexpr size_t kCueBytes = 32;

bool is_digit_byte(char c) { return c >= '0' && c <= '9'; }
bool is_capital_byte(char c) { return c >= 'A' && c <= 'Z'; }
bool is_word_byte(char c) { return is_digit_byte(c) || is_capital_byte(c) || (c >= 'a' && c <= 'z') || c == '_'; }

/// It matches bytes, since a window may cut a character in two.
RE2 byte_pattern(const std::string& pattern) { return {pattern, RE2::Latin1}; }

std::string_view bytes_before(std::string_view text, size_t at, size_t most) {
  return text.substr(at - std::min(at, most), std::min(at, most));
}

bool is_email_around(std::string_view text, size_t at) {
  static const RE2 domain = byte_pattern(R"(^(?:[A-Za-z\d\x80-\xff-]+\.)+([A-Za-z]{2,})\b(:[\w~]+/)?)");
  static const RE2 in_url = byte_pattern(R"(://[^/\s]*$)");
  constexpr auto kFileEndings =
      std::to_array<std::string_view>({"png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "service"});
  constexpr size_t kLongestPart = 255;
  if (at == 0 || (!is_word_byte(text[at - 1]) && static_cast<unsigned char>(text[at - 1]) < 0x80)) return false;
  std::string ending;
  std::string remote_path;  // as in git@host.com:team/project
  return RE2::PartialMatch(text.substr(at + 1, kLongestPart), domain, &ending, &remote_path) && remote_path.empty() &&
         !std::ranges::contains(kFileEndings, lower_case(ending)) &&
         !RE2::PartialMatch(bytes_before(text, at, kLongestPart), in_url);
}

/// One way in which a kind of number is written.
struct NumberForm {
  PiiKind kind;
  std::string_view shape;
  bool (*is_issued)(std::string_view) = nullptr;
  std::string_view cue;  // one of these words must come shortly before a shape that many other numbers have
};

bool is_international_number(std::string_view digits) {
  return digits.starts_with('1') ? digits.size() == 11 : digits.size() >= 10 && digits.size() <= 15;
}

constexpr std::string_view kPhoneCues =
    "(?:tele|cell)?phone|tel|mobile|cell|fax|call|called|ring|text|sms|whatsapp|reach me";

constexpr auto kNumberForms = std::to_array<NumberForm>({
    {PiiKind::kCard, R"(\d{14,16}|\d{4}[ -]\d{6}[ -]\d{4,5}|\d{4}(?:[ -]\d{4}){3})", is_card_number},
    {PiiKind::kCard, R"(\d{4}(?:[ -]\d{4}){3}[ -]\d{3})", is_card_number},
    {PiiKind::kIban, R"([A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2,7}(?: ?[A-Z\d]{1,3})?)", starts_with_iban},
    {PiiKind::kPhone, R"(\+[1-9]\d{0,2}(?:[ -]?\(\d{1,4}\))?(?:[ -]?\d){6,12})", is_international_number},
    {PiiKind::kPhone, R"(\+[1-9]\d{0,2}(?:[ .]\d{1,4}){3,5})", is_international_number},
    {PiiKind::kPhone, R"((?:1[ .-]?)?\([2-9]\d\d\) ?[2-9]\d\d[ .-]\d{4})"},
    {PiiKind::kPhone, R"((?:1-)?[2-9]\d\d-[2-9]\d\d-\d{4}|(?:1\.)?[2-9]\d\d\.[2-9]\d\d\.\d{4})"},
    {PiiKind::kPhone, R"(07\d{3} \d{3} ?\d{3}|02\d \d{4} \d{4}|0[1-9](?:\.\d\d){4})"},  // British, French
    {PiiKind::kPhone, R"(\(?0\d{1,4}\)?(?:[ /-]?\d){7,9}|[2-9]\d\d ?\d{3} ?\d{4})", nullptr, kPhoneCues},
    {PiiKind::kGovernmentId, R"(\d{3}-\d\d-\d{4})", is_us_ssn},
    {PiiKind::kGovernmentId, R"(\d{3} ?\d\d ?\d{4})", is_us_ssn, "ssn|social security"},
    {PiiKind::kGovernmentId, R"(\d{3}[ -]?\d{3}[ -]?\d{3})", passes_luhn_check, "sin|social insurance"},
    {PiiKind::kGovernmentId, R"([A-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D])", is_uk_nino},
    {PiiKind::kGovernmentId, R"((?:\d|[XYZ]-?)\d{7}-?[A-Z])", is_spanish_id},
    {PiiKind::kGovernmentId, R"([A-Z]{6}\d\d[A-EHLMPRST]\d\d[A-Z]\d{3}[A-Z])", is_italian_fiscal_code},
    {PiiKind::kGovernmentId, R"(\d{3}\.\d{3}\.\d{3}-\d\d)", is_brazilian_cpf},
    {PiiKind::kGovernmentId, R"(\d{11})", is_brazilian_cpf, "cpf"},
    {PiiKind::kGovernmentId, R"([1-8]\d{5}(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])\d{3}[\dX])",
     is_chinese_resident_id},
});

/// Matches a shape at the start of a text, unless that goes on as a longer identifier.
std::string whole_number(std::string_view shape) { return std::format(R"(^({})(?:$|[^\w./-]|[./-](?:$|\W)))", shape); }

class NumberFinder {
 public:
  NumberFinder() : any_form_(byte_pattern(whole_number(all_shapes()))) {
    for (const NumberForm& form : kNumberForms) {
      shapes_.emplace_back(whole_number(form.shape), RE2::Latin1);
      cues_.emplace_back(std::format(R"((?i)\b(?:{})\b\D*$)", form.cue), RE2::Latin1);
    }
  }

  /// Adds the kinds of which one starts at `at`.
  void find(std::string_view text, size_t at, PiiKinds& found) const {
    const std::string_view rest = text.substr(at, kLongestNumber);
    if (!RE2::PartialMatch(rest, any_form_)) return;
    const std::string_view before = bytes_before(text, at, kCueBytes);
    for (const auto& [form, shape, cue] : std::views::zip(kNumberForms, shapes_, cues_)) {
      const auto kind = static_cast<size_t>(std::to_underlying(form.kind));
      if (found[kind] || !RE2::PartialMatch(rest, shape)) continue;
      if (!form.cue.empty() && !RE2::PartialMatch(before, cue)) continue;
      std::string number;
      RE2::PartialMatch(rest, shape, &number);
      if (form.kind == PiiKind::kCard && is_among_groups(before, rest.substr(number.size()), number)) continue;
      std::erase_if(number, [](char c) { return !is_word_byte(c); });
      if ((form.is_issued == nullptr || form.is_issued(number)) && !RE2::PartialMatch(before, other_label_)) {
        found.set(kind);
      }
    }
  }

 private:
  static std::string all_shapes() {
    std::string all;
    for (const NumberForm& form : kNumberForms) all += std::format("{}{}", all.empty() ? "" : "|", form.shape);
    return all;
  }

  /// As in a parcel's number, of which any four groups might pass for a card's.
  bool is_among_groups(std::string_view before, std::string_view after, std::string_view number) const {
    return number.contains(' ') && (RE2::PartialMatch(before, group_before_) || RE2::PartialMatch(after, group_after_));
  }

  RE2 any_form_;
  std::deque<RE2> shapes_;
  std::deque<RE2> cues_;
  RE2 group_before_ = byte_pattern(R"((?:^|[^\d/.-])\d{4} $)");
  RE2 group_after_ = byte_pattern(R"(^ \d{4} \d\d)");
  RE2 other_label_ = byte_pattern(
      R"((?i)\b(?:order|invoice|tracking|parcel|ticket|serial|sku|part|item|imei|isbn|ref|reference|transaction))"
      R"((?:[ _]?(?:no|nr|number|id|code))?(?: is)?[ .:#="]*$)");
};

/// Not inside a word, or an identifier such as a UUID, a path or a decimal.
bool may_start_number(std::string_view text, size_t at) {
  if (at > 0 && is_word_byte(text[at - 1])) return false;
  const bool is_joined = at > 1 && std::string_view("-/.").contains(text[at - 1]) && is_word_byte(text[at - 2]);
  // "Tel.0123" and "no.123" do start one.
  if (is_joined && (text[at - 1] != '.' || is_digit_byte(text[at - 2]))) return false;
  return std::ranges::count_if(text.substr(at, kHeadBytes), is_digit_byte) >= kLeastHeadDigits;
}

}  // namespace

PiiKinds detect_pii(std::string_view text) {
  static const NumberFinder numbers;
  constexpr auto kEmail = static_cast<size_t>(std::to_underlying(PiiKind::kEmail));
  PiiKinds found;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c > 'Z') continue;
    if (c == '@') {
      if (!found[kEmail] && is_email_around(text, at)) found.set(kEmail);
    } else if ((is_digit_byte(c) || is_capital_byte(c) || c == '+' || c == '(') && may_start_number(text, at)) {
      numbers.find(text, at, found);
    }
  }
  return found;
}

}  // namespace tarn::govern
