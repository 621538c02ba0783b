#include "cli/add_pii.h"

#include <re2/re2.h>

#include <format>
#include <utility>

#include "base/text.h"
#include "govern/check_digits.h"
#include "govern/pii_detector.h"

namespace tarn::cli {
namespace {

using iceberg::TypeKind;

constexpr std::string_view kEmailPattern = R"([^\s@"<>,;:/]+@[\pL\d-]+(?:\.[\pL\d-]+)*\.\pL{2,})";

struct PersonalForm {
  std::string_view plural;
  RE2 pattern;
  int least_percent;  // of a column's values
  bool has_check_digit = false;
};

const std::array<PersonalForm, PiiEvidence::kForms>& personal_forms() {
  static const std::array<PersonalForm, PiiEvidence::kForms> forms = {{
      {"email addresses", RE2(kEmailPattern), 20},
      {"phone numbers", RE2(R"(\+[1-9](?:[ ()-]{0,2}\d){7,14}|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})"),
       50},
      {"card numbers", RE2(R"((?:4\d|5[1-5]|2[2-7]|3[4-8]|6\d)(?:[ -]?\d){12,14})"), 80, true},
      {"social security numbers", RE2(R"(\d{3}-\d{2}-\d{4})"), 50},
      {"IBANs", RE2(R"([A-Z]{2}\d{2} ?[A-Z\d]{4}(?: ?[A-Z\d]){2}(?: ?\d){4}(?: ?[A-Z\d]){1,20})"), 80},
      {"IP addresses", RE2(R"([1-9]\d{1,2}(?:\.\d{1,3}){3}|(?i:[\da-f]{4}(?::[\da-f]{0,4}){2,7}))"), 80},
  }};
  return forms;
}

/// The term must end the name: `billing_email` is an address, and `email_opt_in` is not.
RE2 name_ending_in(std::string_view terms) {
  return {std::format("(?:^|_)(?:{})(?:e?s)?(?:_?(?:number|num|no|nr|addr|address))?(?:_?\\d)?$", terms)};
}

bool has_personal_name(const std::string& words) {
  static const RE2 personal = name_ending_in(
      "e_?mail|(?:tele|cell_?|mobile_?|home_?)?phone|mobile|fax|"
      "(?:first|last|middle|given|family|full|sur|fore|maiden|customer|contact|employee|patient)_?name|"
      "ssn|social_security|(?:national|tax)_?id|passport|drivers?_licen[cs]e|iban|bank_account|"
      "credit_?card|card_?(?:number|num|no)|dob|date_of_birth|birth_?(?:date|day)|"
      "street|address(?:_?line)?|ip|password(?:_?hash)?");
  return RE2::PartialMatch(words, personal);
}

bool has_doubtful_name(const std::string& words) {
  static const RE2 doubtful = name_ending_in("^name|user_?name|login|zip(?:_?code)?|post(?:al)?_?code|salary|gender");
  return RE2::PartialMatch(words, doubtful);
}

bool is_ascii_in(char c, char first, char last) { return c >= first && c <= last; }

}  // namespace

void PiiEvidence::add(std::string_view value) {
  value = trim(value);
  if (value.empty()) return;
  ++values;
  for (size_t i = 0; i < kForms; ++i) {
    const PersonalForm& form = personal_forms()[i];
    if (RE2::FullMatch(value, form.pattern) && (!form.has_check_digit || govern::passes_luhn_check(value)))
      ++matches[i];
  }
  mentions_an_email = mentions_an_email || govern::detect_pii(value)[std::to_underlying(project::PiiKind::kEmail)];
}

std::optional<PiiGuess> guess_pii(std::string_view path, const iceberg::Type& type, const PiiEvidence& evidence) {
  for (size_t i = 0; i < PiiEvidence::kForms; ++i) {
    const PersonalForm& form = personal_forms()[i];
    if (evidence.matches[i] > 0 && evidence.matches[i] * 100 >= evidence.values * form.least_percent) {
      return PiiGuess{std::format("its values look like {}", form.plural), true};
    }
  }
  if (type.kind == TypeKind::kBoolean || type.kind == TypeKind::kTimestampTz) return std::nullopt;
  const std::string words = snake_case(path);
  if (has_personal_name(words)) return PiiGuess{"its name suggests it", true};
  if (evidence.mentions_an_email) return PiiGuess{"some values hold an email address"};
  if (has_doubtful_name(words)) return PiiGuess{"its name suggests it"};
  return std::nullopt;
}

std::string snake_case(std::string_view name) {
  std::string words;
  char previous = '_';
  for (const char c : name) {
    const bool is_capital = is_ascii_in(c, 'A', 'Z');
    const bool is_kept = is_capital || is_ascii_in(c, 'a', 'z') || is_ascii_in(c, '0', '9');
    const bool starts_word = previous == '_' || (is_capital && is_ascii_in(previous, 'a', 'z'));
    if (is_kept && starts_word && !words.empty()) words += '_';
    if (is_kept) words += c;
    previous = is_kept ? c : '_';
  }
  return lower_case(words);
}

}  // namespace tarn::cli
