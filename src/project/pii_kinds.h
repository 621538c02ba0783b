#pragma once

#include <array>
#include <string_view>

namespace tarn::project {

/// The personal data that is looked for in free text.
enum class PiiKind { kEmail, kPhone, kCard, kIban, kGovernmentId };

/// In that order, as a check's `kinds` spells them. None is a part of another.
constexpr auto kPiiKindNames = std::to_array<std::string_view>({"email", "phone", "card", "iban", "government_id"});

}  // namespace tarn::project
