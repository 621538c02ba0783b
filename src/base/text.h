#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tarn {

/// Folds ASCII letters only, as SQL does when it matches names.
std::string lower_case(std::string_view text);
bool equal_ignoring_case(std::string_view left, std::string_view right);

/// Whether `pattern`, in which `*` stands for any text, is all of `text`, without regard to case.
bool matches_pattern(std::string_view pattern, std::string_view text);

/// Without spaces, tabs and line ends at either side.
std::string_view trim(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator);

/// The candidate that `name` most likely misspells, if any is close.
std::optional<std::string> nearest_name(std::string_view name, std::span<const std::string> candidates);

bool is_utf8(std::string_view bytes);

/// `bytes` as valid UTF-8: each byte that is not is written `\xNN`.
std::string escape_invalid_utf8(std::string_view bytes);

/// A short, quoted, single-line form of someone's value, for a message.
std::string quote_for_message(std::string_view bytes);

}  // namespace tarn
