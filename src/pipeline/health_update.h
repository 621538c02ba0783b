#pragma once

#include <map>
#include <span>
#include <string>

#include "observe/health.h"
#include "observe/watched_tables.h"
#include "pipeline/selection.h"

namespace tarn::pipeline {

/// What one run adds to the lake's health.
class HealthUpdate {
 public:
  /// The arguments must outlive it. `repair` may be null.
  HealthUpdate(const observe::RunContext& run, std::span<const Step> steps, const Repair* repair,
               const observe::RunReport& report, const observe::WatchedTables& watched);

  /// Where an overlapping run has looked at a step or a check later than this one did, its finding stands. Gives a
  /// warning for each table whose files could not be measured.
  std::vector<std::string> apply(observe::Health& health, int64_t now_micros) const;

 private:
  struct Look {
    const observe::StepReport& report;
    int64_t started_micros;
    int64_t now_micros;

    /// A time after now is from a wrong clock, and outranks nothing.
    bool is_later_than(int64_t micros) const { return started_micros >= micros || micros > now_micros; }
  };

  void follow_project(observe::Health& health, int64_t now_micros) const;
  void count_run(observe::Health& health, int64_t now_micros) const;
  void note_checks(observe::Health& health, const Look& look) const;
  void note_step(observe::Health& health, const Step& step, const Look& look) const;
  void note_files(observe::Health& health, const Step& step, const Look& look,
                  std::vector<std::string>& warnings) const;
  double completeness_of(const project::TableConfig& config, bool has_merged) const;
  bool does_usual_work(const Step& step) const;

  const observe::RunContext& run_;
  std::map<std::string, const Step*> steps_;
  const Repair* repair_;
  const observe::RunReport& report_;
  const observe::WatchedTables& watched_;
};

}  // namespace tarn::pipeline
