#include "govern/check_digits.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <ranges>

namespace tarn::govern {
namespace {

bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// Of the number that the digits make, where A stands for the digits 10, B for 11, and so on.
int remainder_of(std::string_view digits, int divisor, int carried = 0) {
  for (const char c : digits) {
    carried = (is_decimal_digit(c) ? carried * 10 + (c - '0') : carried * 100 + (c - 'A' + 10)) % divisor;
  }
  return carried;
}

char cpf_check_digit(std::string_view digits) {
  int sum = 0;
  int weight = 2;
  for (const char c : std::views::reverse(digits)) sum += (c - '0') * weight++;
  return static_cast<char>('0' + sum * 10 % 11 % 10);
}

}  // namespace

bool passes_luhn_check(std::string_view number) {
  int sum = 0;
  bool doubles = false;
  for (const char c : std::views::reverse(number)) {
    if (!is_decimal_digit(c)) continue;
    const int digit = (c - '0') * (doubles ? 2 : 1);
    sum += digit > 9 ? digit - 9 : digit;
    doubles = !doubles;
  }
  return sum % 10 == 0;
}

bool is_card_number(std::string_view number) {
  static const RE2 issued(
      R"((?:4\d\d\d|6011|62\d\d|64[4-9]\d|65\d\d|352[89]|35[3-8]\d)\d{12}(?:\d{3})?|)"  // Visa, Discover, UnionPay, JCB
      R"((?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}|)"            // Mastercard
      R"(3[47]\d{13}|(?:30[0-5]|3[68]\d)\d{11})");                                      // Amex, Diners
  return passes_luhn_check(number) && RE2::FullMatch(number, issued);
}

bool starts_with_iban(std::string_view text) {
  constexpr std::string_view kLengths =
      "AD24 AE23 AL28 AT20 AZ28 BA20 BE16 BG22 BH22 BR29 CH21 CR22 CY28 CZ24 DE22 DK18 DO28 EE20 EG29 ES24 FI18 FO18 "
      "FR27 GB22 GE22 GI23 GL18 GR27 GT28 HR21 HU28 IE22 IL23 IS26 IT27 JO30 KW30 KZ20 LB28 LI21 LT20 LU20 LV21 MC27 "
      "MD24 ME22 MK19 MT31 MU30 NL18 NO15 PK24 PL28 PT25 QA29 RO24 RS22 SA24 SE24 SI19 SK24 SM27 TN24 TR26 UA29 VA22";
  const size_t entry = kLengths.find(text.substr(0, 2));
  if (entry == std::string_view::npos) return false;
  const auto length = static_cast<size_t>(remainder_of(kLengths.substr(entry + 2, 2), 100));
  return text.size() >= length &&
         remainder_of(text.substr(0, 4), 97, remainder_of(text.substr(4, length - 4), 97)) == 1;
}

bool is_us_ssn(std::string_view number) {
  const std::string_view area = number.substr(0, 3);
  return area != "000" && area != "666" && area < "900" && number.substr(3, 2) != "00" && number.substr(5) != "0000";
}

bool is_uk_nino(std::string_view number) {
  constexpr auto kUnused = std::to_array<std::string_view>({"BG", "GB", "KN", "NK", "NT", "TN", "ZZ"});
  const std::string_view prefix = number.substr(0, 2);
  return prefix.find_first_of("DFIQUV") == std::string_view::npos && prefix[1] != 'O' &&
         !std::ranges::contains(kUnused, prefix);
}

bool is_spanish_id(std::string_view number) {
  constexpr std::string_view kLetters = "TRWAGMYFPDXBNJZSQVHLCKE";
  const int first = number[0] - (is_decimal_digit(number[0]) ? '0' : 'X');
  return kLetters[static_cast<size_t>(remainder_of(number.substr(1, 7), 23, first))] == number.back();
}

bool is_italian_fiscal_code(std::string_view code) {
  // What A or 0, B or 1, and so on count as in the first, third and every other odd place.
  constexpr std::string_view kAtOddPlaces = "BAFHJNPRTVCESULDGIMOQKWZYX";
  int sum = 0;
  for (size_t i = 0; i + 1 < code.size(); ++i) {
    const int value = code[i] - (is_decimal_digit(code[i]) ? '0' : 'A');
    sum += i % 2 == 0 ? kAtOddPlaces[static_cast<size_t>(value)] - 'A' : value;
  }
  return code.back() == 'A' + sum % 26;
}

bool is_brazilian_cpf(std::string_view number) {
  return number.find_first_not_of(number[0]) != std::string_view::npos &&
         number[9] == cpf_check_digit(number.substr(0, 9)) && number[10] == cpf_check_digit(number.substr(0, 10));
}

bool is_chinese_resident_id(std::string_view number) {
  int sum = 0;  // ISO 7064's MOD 11-2
  for (const char c : number) sum = (sum * 2 + (c == 'X' ? 10 : c - '0')) % 11;
  return sum == 1;
}

}  // namespace tarn::govern
