#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "pipeline/pipeline_fixture.h"
#include "pipeline/rebuild.h"
#include "pipeline/retention.h"
#include "pipeline/retract.h"
#include "pipeline/rollback.h"

namespace tarn::test {

/// Takes each file in an hour of its own.
struct RetainedProject : OrdersProject {
  explicit RetainedProject(const std::string& keys, const std::string& format = "debezium") { define(keys, format); }

  void define(const std::string& keys, const std::string& format = "debezium") {
    folder.write("tables/orders.yml", std::format("source: {{path: landing, format: {}}}\n{}", format, keys));
    config = project::load_project(folder.path(), std::nullopt);
  }

  void take(const std::string& lines, const pipeline::RunScope& scope = {}) {
    clock.advance(std::chrono::hours(1));
    land(lines);
    ASSERT_EQ(errors_of_run(scope), "");
  }

  observe::RunContext context() { return {config, lake, executor, observer, "upkeep"}; }

  /// Drops all but the last files.
  pipeline::RetentionResult retain(int files = 0, bool is_dry_run = false) {
    clock.advance(std::chrono::seconds(2));
    config.tables[0].settings.retention.bronze =
        std::chrono::hours(files) - std::chrono::minutes(files > 0 ? 30 : 0) + std::chrono::seconds(1);
    return pipeline::retain_bronze(context(), config.tables[0], is_dry_run);
  }

  // These give their errors.
  std::string rebuild(const std::optional<merge::HourRange>& hours = {}) {
    return errors_of_run(
        {.repair = pipeline::Repair{.bodies = {{silver_name, pipeline::rebuilding(silver_name, hours)}}}});
  }

  std::string retract(const pipeline::Retraction& retraction) {
    const auto body = [&](const auto& run, const auto&) {
      return pipeline::retract(run, config.tables[0], retraction);
    };
    return errors_of_run({.repair = pipeline::Repair{.bodies = {{{"bronze", "orders"}, body}}}});
  }

  /// Every cell of silver and history that does not depend on which of an event's repeats was taken.
  std::vector<std::string> results() {
    std::vector<std::string> all = rows(silver_name, {"id", "v", "doc", "_position"});
    all.append_range(rows({"silver", "orders_history"}, {"id", "v", "doc", "_position", "_valid_from", "_valid_to"}));
    return all;
  }

  const catalog::TableName silver_name{"silver", "orders"};
};

}  // namespace tarn::test
