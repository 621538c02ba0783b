#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/table_draft.h"

namespace tarn::table {

/// A draft applied to one version of its table: ready for the gate, and then for the catalog.
struct StagedTable {
  catalog::TableCommit commit;
  catalog::Table table;  // as it will be
};

/// Writes the manifests of the draft's snapshot, if it makes one, and adds their locations to `written`.
StagedTable stage_draft(const Lake& lake, const TableDraft& draft, const std::optional<catalog::Table>& current,
                        iceberg::SnapshotId snapshot_id, std::vector<std::string>& written);

iceberg::SnapshotId new_snapshot_id(IdSource& ids);

}  // namespace tarn::table
