#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "access/audit_trail.h"
#include "access/decision.h"

namespace tarn::access {

/// What all callers of one version of a project share. Safe to use from any thread.
class Gatekeeper {
 public:
  /// What they refer to must outlive it. Throws kProject if the policy's SQL is malformed.
  Gatekeeper(const project::Project& its_project, const table::Lake& its_lake, AuditTrail& audit);

  const project::Project& project;
  const table::Lake lake;

  Decider decider() const { return {project, lake.catalog}; }

  void record(const Caller& caller, observe::AuditEntry entry, std::optional<int64_t> bytes_scanned = {}) const;
  void record_denial(const Caller& caller, const std::string& table, const Error& error) const;
  /// Records it, and throws it.
  [[noreturn]] void deny(const Caller& caller, const catalog::TableName& table, std::string_view why) const;
  void require_audit() const { audit_.require_room(); }

  /// Counts among the running queries for as long as it lives. Throws kBusy at the limit, of which a quarter is kept
  /// from any one caller.
  std::shared_ptr<void> take_query_slot(const Caller& caller);

 private:
  AuditTrail& audit_;
  std::mutex mutex_;
  std::multiset<std::string> querying_;  // a caller for each running query
};

}  // namespace tarn::access
