#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "iceberg/scan_plan.h"
#include "observe/run_context.h"
#include "table/arrow_types.h"
#include "table/written_files.h"

namespace tarn::ingest {

/// A field that cannot take its new type, because a value that it holds would change.
struct LossyChange {
  std::string path;
  std::string reason;  // "from long to double: ..."
};

/// Stored columns, each with the spelling of a type that is known to hold all its values.
using LosslessChanges = std::set<std::pair<iceberg::FieldId, std::string>>;

/// Moves bronze's rows under columns that Iceberg cannot evolve its own into: a type that is no promotion, or one
/// column for several that `renamed_from` says are the same. No value changes, and the rows keep their order.
class BronzeRewrite {
 public:
  /// `run`, `stored` and `config` must outlive it.
  BronzeRewrite(const observe::RunContext& run, const iceberg::TableMetadata& stored,
                std::span<const iceberg::Field> wanted, const project::TableConfig& config);

  bool is_needed() const;

  /// Reads only the columns whose change is not yet `known`, and adds them there if none loses a value.
  std::optional<LossyChange> find_loss(LosslessChanges& known) const;

  /// All the rows, in new files of `target`, which has the wanted columns.
  std::vector<iceberg::DataFile> write(const iceberg::TableMetadata& target, table::WrittenFiles& written) const;

 private:
  /// A wanted column, and the stored ones that fill it.
  struct Move {
    iceberg::Field to;
    std::vector<iceberg::Field> from;
    bool is_rewritten = false;
  };

  std::vector<iceberg::ScanPlan> share_files() const;
  table::Batch moved(const arrow::RecordBatch& batch, const iceberg::Schema& target) const;
  table::Column renumbered(const table::Column& unchanged, const iceberg::Schema& target) const;

  const observe::RunContext& run_;
  const iceberg::TableMetadata& stored_;
  const project::TableConfig& config_;
  std::vector<Move> moves_;
};

}  // namespace tarn::ingest
