#pragma once

#include <optional>
#include <string>

#include "decode/scalar.h"

// A Scalar as a value of a column's type. Each gives nothing where the value would change.
namespace tarn::decode {

enum class Reading {
  /// Only the spellings from which inference gives the type: `007` and "5" are no integers.
  kStrict,
  /// Any spelling of the value, since the contract or the source has said what the column is.
  kLenient,
};

/// Starts as a number does and a code does not: with a digit or a point, and with no zero before a digit.
bool starts_like_number(std::string_view text);

std::optional<bool> to_boolean(const Scalar& value, Reading reading);
std::optional<int64_t> to_integer(const Scalar& value, Reading reading);
std::optional<double> to_floating(const Scalar& value, Reading reading);
std::optional<Int128> to_decimal(const Scalar& value, int precision, int scale);
std::optional<int32_t> to_date(const Scalar& value, Reading reading);
std::optional<int64_t> to_time(const Scalar& value);
/// Leniently, a time without an offset is UTC, and one with an offset is stored as UTC.
std::optional<int64_t> to_timestamp(const Scalar& value, bool with_zone, Reading reading);

// The result may point into `scratch`.
std::optional<std::string_view> to_text(const Scalar& value, Reading reading, std::string& scratch);
std::optional<std::string_view> to_uuid(const Scalar& value, std::string& scratch);

}  // namespace tarn::decode
