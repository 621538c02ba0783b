#pragma once

#include "io/http.h"
#include "pipeline/health_update.h"

namespace tarn::pipeline {

/// A run's health and incidents on their way into its commit to `ops`, and the alerts and metrics that follow it.
class HealthRecord {
 public:
  /// The arguments must outlive it. `repair` may be null.
  HealthRecord(const observe::RunContext& run, std::span<const Step> steps, const Repair* repair,
               const observe::RunReport& report);

  /// `drafts` has that of `ops.runs`. Each call starts again from the health that this draft is based on.
  void add_to(std::vector<table::TableDraft>& drafts);

  /// Once the commit has landed. It does not throw, and gives all warnings.
  std::vector<std::string> send_signals(io::Http& http);

  const observe::Health& before() const { return earlier_health_; }
  const observe::Health& after() const { return health_; }

 private:
  const observe::RunContext& run_;
  observe::WatchedTables watched_;
  HealthUpdate update_;
  observe::Health earlier_health_;
  observe::Health health_;
  std::vector<std::string> warnings_;
};

}  // namespace tarn::pipeline
