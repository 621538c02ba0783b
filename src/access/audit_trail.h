#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "access/caller.h"
#include "io/http.h"
#include "observe/audit_log.h"

namespace tarn::access {

/// Accesses on their way to `ops.audit`. Those that are alike share a row. Safe to call from any thread.
class AuditTrail {
 public:
  /// Fills in the entry's actor and way in.
  void add(const Caller& caller, observe::AuditEntry entry, int64_t now_micros,
           std::optional<int64_t> bytes_scanned = {});

  /// Throws kIo if so much waits that the lake cannot have taken any for a while. Nothing is served unrecorded.
  void require_room() const;

  /// Commits all that waits, with its rows of `ops.usage`, and alerts of the budgets that it exceeds. Gives warnings.
  /// If it throws, all still waits.
  std::vector<std::string> flush(const observe::RunContext& run, io::Http& http);

 private:
  void merge(const observe::AuditedAccess& access);

  mutable std::mutex mutex_;
  std::map<std::pair<int64_t, observe::AuditEntry>, observe::AuditedAccess>
      waiting_;  // by minute, so that times stay true
};

}  // namespace tarn::access
