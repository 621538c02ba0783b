#include "maintain/table_turns.h"

#include <chrono>

#include "maintain/own_tables.h"

namespace tarn::maintain {

TableTurns::Turn TableTurns::take(const observe::RunContext& run, const catalog::TableName& table) {
  if (run.turns == nullptr) return {};
  const project::TableConfig* source = owner_of(run.project, table).source;
  const std::string name = source != nullptr ? source->name : table.space == project::kOps ? "" : table.full();
  std::unique_lock finding(run.turns->mutex_);
  std::timed_mutex& turn = run.turns->turns_[name];
  finding.unlock();
  return {turn, std::chrono::seconds(5)};
}

}  // namespace tarn::maintain
