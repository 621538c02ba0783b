#include "model/input_snapshots.h"

#include <string>
#include <utility>

namespace tarn::model {
namespace {

std::string input_summary_key(const catalog::TableName& input) { return "tarn.input." + input.full(); }

}  // namespace

void record_input_snapshots(std::span<const catalog::Table> inputs, table::TableDraft& draft) {
  for (const catalog::Table& input : inputs) {
    if (const iceberg::Snapshot* head = input.metadata->head()) {
      draft.annotate(input_summary_key(input.name), std::to_string(std::to_underlying(head->id)));
    }
  }
}

const iceberg::Snapshot* input_snapshot(const iceberg::Snapshot& built, const catalog::TableName& name,
                                        const iceberg::TableMetadata& input) {
  const auto id = built.summary_count(input_summary_key(name));
  return id ? input.snapshot(iceberg::SnapshotId{*id}) : nullptr;
}

}  // namespace tarn::model
