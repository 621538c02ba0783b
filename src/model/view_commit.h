#pragma once

#include <optional>

#include "iceberg/view_metadata.h"
#include "table/lake.h"

namespace tarn::model {

constexpr const char* kPreviousMetadataProperty = "tarn.previous-metadata";

/// Makes `next` the view, in place of `base` if there is one, or with none drops it. Only the metadata files of `next`
/// and `base` stay, since nothing else lists the older ones. Throws kConflict unless it is known to have landed; the
/// step then plans again, and sees whether it did.
void commit_view(const table::Lake& lake, const catalog::TableName& name, const std::optional<catalog::View>& base,
                 std::optional<iceberg::ViewMetadata> next, std::optional<catalog::TableRename> rename = {});

}  // namespace tarn::model
