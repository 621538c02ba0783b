#include "pipeline/step_order.h"

#include <map>
#include <optional>

#include "base/text.h"
#include "project/table_names.h"
#include "quality/checks.h"

namespace tarn::pipeline {
namespace {

/// Which steps must come before which, by their indexes.
class StepGraph {
 public:
  explicit StepGraph(const std::vector<Step>& steps) : earlier_(steps.size()) {
    for (size_t index = 0; index < steps.size(); ++index) writers_[lower_case(steps[index].table.full())] = index;
    for (size_t index = 0; index < steps.size(); ++index) {
      for (const catalog::TableName& input : steps[index].inputs) {
        if (const auto writer = writer_of(input)) earlier_[index].push_back(*writer);
      }
    }
  }

  /// Does nothing if that makes a cycle, or if no step writes one of the tables.
  void prefer(const catalog::TableName& first, const catalog::TableName& second) {
    const auto before = writer_of(first);
    const auto after = writer_of(second);
    if (!before || !after) return;
    Walk needed(earlier_.size());
    visit(*before, needed);
    if (!needed.is_seen[*after]) earlier_[*after].push_back(*before);
  }

  std::vector<size_t> order() const {
    Walk walk(earlier_.size());
    for (size_t index = 0; index < earlier_.size(); ++index) visit(index, walk);
    return walk.order;
  }

 private:
  struct Walk {
    explicit Walk(size_t steps) : is_seen(steps) {}
    std::vector<bool> is_seen;
    std::vector<size_t> order;
  };

  std::optional<size_t> writer_of(const catalog::TableName& table) const {
    const auto found = writers_.find(lower_case(table.full()));
    return found == writers_.end() ? std::nullopt : std::optional(found->second);
  }

  void visit(size_t step, Walk& walk) const {
    if (walk.is_seen[step]) return;
    walk.is_seen[step] = true;
    for (const size_t earlier : earlier_[step]) visit(earlier, walk);
    walk.order.push_back(step);
  }

  std::map<std::string, size_t> writers_;
  std::vector<std::vector<size_t>> earlier_;
};

}  // namespace

catalog::TableName step_that_writes(const project::Project& project, const catalog::TableName& table) {
  const auto is = [&](const catalog::TableName& other) {
    return equal_ignoring_case(table.space, other.space) && equal_ignoring_case(table.name, other.name);
  };
  for (const project::TableConfig& config : project.tables) {
    if (is(project::quarantine_table(config.name))) return project::bronze_table(config.name);
    if (is(project::history_table(config.name))) return project::silver_table(config.name);
  }
  return table;
}

std::vector<Step> order_for_checks(const project::Project& project, std::vector<Step> steps) {
  StepGraph graph(steps);
  for (const auto& [table, checks] : project.checks) {
    for (const project::Check& check : checks) {
      for (const catalog::TableName& read : quality::tables_read(check)) {
        graph.prefer(step_that_writes(project, read), step_that_writes(project, table));
      }
    }
  }
  std::vector<Step> ordered;
  for (const size_t index : graph.order()) ordered.push_back(std::move(steps[index]));
  return ordered;
}

}  // namespace tarn::pipeline
