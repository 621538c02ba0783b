#pragma once

#include <string>

#include "table/table_draft.h"

// Work that was planned before an erasure may hold the subject, and the erasure may have removed its files. So it never
// commits. Only a snapshot in the same commit makes the catalog refuse a commit that is already staged.
namespace tarn::table {

constexpr const char* kErasureFenceProperty = "tarn.erasure-fence";

inline void set_erasure_fence(TableDraft& draft, IdSource& ids) {
  draft.set_properties({{kErasureFenceProperty, ids.uuid()}});
}

inline bool has_erasure_between(const iceberg::TableMetadata& earlier, const iceberg::TableMetadata& later) {
  const auto fence_of = [](const iceberg::TableMetadata& metadata) {
    const auto found = metadata.properties.find(kErasureFenceProperty);
    return found != metadata.properties.end() ? found->second : std::string();
  };
  return fence_of(earlier) != fence_of(later);
}

}  // namespace tarn::table
