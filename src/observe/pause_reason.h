#pragma once

#include <optional>
#include <string>

#include "iceberg/table_metadata.h"

namespace tarn::observe {

constexpr const char* kPausedProperty = "tarn.paused";

/// Why the table is paused, which may be empty. Nothing if it is not.
inline std::optional<std::string> pause_reason(const iceberg::TableMetadata& metadata) {
  const auto found = metadata.properties.find(kPausedProperty);
  return found == metadata.properties.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace tarn::observe
