#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "api/sight.h"

namespace tarn::agent {

struct ToolParameter {
  std::string_view name;
  std::string_view description;
  bool is_required = false;
  int64_t most = 0;  // above 0, it is a whole number from 1 to this; otherwise text
};

/// Something that an agent may call.
struct Tool {
  enum class Effect { kNone, kReversible, kDestructive };

  std::string_view name;
  std::string_view description;
  std::vector<ToolParameter> parameters;
  /// The arguments are the parameters of the sight's call, and have been checked against those above.
  api::Json (*run)(api::Sight& sight, const Tool& tool) = nullptr;
  Effect effect = Effect::kNone;
};

std::span<const Tool> reading_tools();
/// Each previews, and acts only when it is called again with the preview's `confirm`.
std::span<const Tool> repair_tools();

}  // namespace tarn::agent
