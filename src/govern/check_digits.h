#pragma once

#include <string_view>

// Whether a number is one that its issuer could have given. Each takes only its digits and capital letters, in the
// shape that such numbers have.
namespace tarn::govern {

/// The check digit of ISO/IEC 7812. Other characters than digits are passed over.
bool passes_luhn_check(std::string_view number);

/// By its check digit, and a network's prefix and length.
bool is_card_number(std::string_view number);
/// By its country's length and ISO 13616's check digits. What follows that length is passed over.
bool starts_with_iban(std::string_view text);

bool is_us_ssn(std::string_view number);
bool is_uk_nino(std::string_view number);
/// A DNI or an NIE.
bool is_spanish_id(std::string_view number);
bool is_italian_fiscal_code(std::string_view code);
bool is_brazilian_cpf(std::string_view number);
bool is_chinese_resident_id(std::string_view number);

}  // namespace tarn::govern
