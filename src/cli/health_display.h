#pragma once

#include <nlohmann/json_fwd.hpp>

#include "cli/workspace.h"
#include "observe/health.h"
#include "observe/watched_tables.h"

namespace tarn::cli {

/// The part of `tarn status` that tells how the tables are doing.
class HealthDisplay {
 public:
  explicit HealthDisplay(Workspace& workspace);

  /// "held", "paused" and so on, with commas; "ok" if there is nothing to say.
  std::string state_of(const catalog::Table& table) const;
  std::string owner_of(const catalog::Table& table) const;
  std::string runbook_of(const catalog::Table& table) const;

  /// The SLOs, the open incidents and the rates.
  void print() const;

  /// The keys to add to a table's object, and to the whole.
  nlohmann::ordered_json table_as_json(const catalog::Table& table) const;
  nlohmann::ordered_json as_json() const;

 private:
  bool is_held(const catalog::Table& table) const;
  observe::Rate check_rate() const;
  void print_slos() const;
  void print_incidents() const;
  void print_rates() const;
  nlohmann::ordered_json slos_as_json() const;

  const project::Project& project_;
  observe::WatchedTables watched_;
  observe::Health health_;
  int64_t now_;
};

}  // namespace tarn::cli
