#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>

#include "observe/audit_log.h"
#include "observe/run_context.h"

namespace tarn::pipeline {

/// The work of one step. What it publishes in silver or gold goes through `gate`, which may be empty.
using StepBody = std::function<observe::StepReport(const observe::RunContext& run, const table::Gate& gate)>;

/// A run that mends something: it is audited, and some of its steps do other work than usual.
struct Repair {
  observe::AuditEntry audit;
  /// If there is one, it is called before anything is recorded, and throws if the repair makes no sense.
  std::function<void(const observe::RunContext& run)> check;
  /// If there is one, it is called after the audit, and before the first step.
  std::function<void(const observe::RunContext& run)> prepare;
  /// These run even if their table is paused.
  std::map<catalog::TableName, StepBody> bodies;
  /// Those of them that bring no new data, so that no gate is asked and a hold stays as it is.
  std::set<catalog::TableName> ungated;
  /// A held table that is published whatever its checks say.
  std::optional<catalog::TableName> overruled;

  const StepBody* body_for(const catalog::TableName& table) const {
    const auto found = bodies.find(table);
    return found == bodies.end() ? nullptr : &found->second;
  }
  bool is_gated(const catalog::TableName& table) const { return !ungated.contains(table); }
};

}  // namespace tarn::pipeline
