#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "decode/column_moves.h"
#include "iceberg/scan_plan.h"
#include "observe/run_context.h"
#include "table/written_files.h"

namespace tarn::ingest {

/// Stored columns, each with the spelling of a type that is known to hold all its values.
using LosslessChanges = std::set<std::pair<iceberg::FieldId, std::string>>;

/// Moves bronze's rows under columns that Iceberg cannot evolve its own into. No value changes, and the rows keep their
/// order.
class BronzeRewrite {
 public:
  /// For the rows of one snapshot of `stored`. `run`, `stored` and `config` must outlive it.
  BronzeRewrite(const observe::RunContext& run, const iceberg::TableMetadata& stored, const iceberg::Snapshot* snapshot,
                std::span<const iceberg::Field> wanted, const project::TableConfig& config);

  bool is_needed() const { return moves_.rewrites_any(); }

  /// Reads only the columns whose change is not yet `known`, and adds them there if none loses a value.
  std::optional<decode::LossyChange> find_loss(LosslessChanges& known) const;

  /// All the rows, in new files of `target`, which has the wanted columns.
  std::vector<iceberg::DataFile> write(const iceberg::TableMetadata& target, table::WrittenFiles& written) const;

 private:
  std::vector<iceberg::ScanPlan> share_files() const;

  const observe::RunContext& run_;
  const iceberg::TableMetadata& stored_;
  const iceberg::Snapshot* snapshot_;
  const project::TableConfig& config_;
  decode::ColumnMoves moves_;
};

}  // namespace tarn::ingest
