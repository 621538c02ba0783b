#pragma once

#include <bitset>
#include <string_view>

#include "project/pii_kinds.h"

namespace tarn::govern {

/// By project::PiiKind.
using PiiKinds = std::bitset<project::kPiiKindNames.size()>;

/// The kinds of personal data that free text has anywhere in it. It takes linear time, and any thread may call it.
PiiKinds detect_pii(std::string_view text);

}  // namespace tarn::govern
