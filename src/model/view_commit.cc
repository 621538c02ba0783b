#include "model/view_commit.h"

#include <memory>
#include <utility>

#include "base/error.h"

namespace tarn::model {

void commit_view(const table::Lake& lake, const catalog::TableName& name, const std::optional<catalog::View>& base,
                 std::optional<iceberg::ViewMetadata> next, std::optional<catalog::TableRename> rename) {
  catalog::ViewCommit commit{.name = name, .rename = std::move(rename)};
  if (base) commit.base_location = base->metadata_location;
  if (next) {
    if (base) next->properties[kPreviousMetadataProperty] = base->metadata_location;
    commit.metadata = std::make_shared<const iceberg::ViewMetadata>(std::move(*next));
  }
  const catalog::CommitResult result = lake.catalog.commit_view(commit);
  if (result.outcome != catalog::CommitOutcome::kLanded) throw Error(ErrorKind::kConflict, result.reason);
  if (!base) return;

  const iceberg::ViewMetadata& old = *base->metadata;
  const auto previous = old.properties.find(kPreviousMetadataProperty);
  if (previous != old.properties.end() && previous->second.starts_with(old.location + "/metadata/")) {
    lake.storage.remove_quietly(previous->second);
  }
  if (!commit.metadata) lake.storage.remove_quietly(base->metadata_location);
}

}  // namespace tarn::model
