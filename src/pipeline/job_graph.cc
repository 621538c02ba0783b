#include "pipeline/job_graph.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <map>
#include <set>

#include "base/text.h"
#include "pipeline/selection.h"
#include "pipeline/step_order.h"
#include "quality/checks.h"

namespace tarn::pipeline {
namespace {

class JobPlanner {
 public:
  explicit JobPlanner(const project::Project& project) : project_(project) {}

  void add(const Step& step) {
    const bool is_of_database = step.table.space == project::kBronze && !step.is_external &&
                                project_.find_source(step.config->source.from) != nullptr;
    const size_t index = job_named(is_of_database ? "source." + step.config->source.from : step.table.full());
    jobs[index].arguments.push_back("--select=" + step.table.full());
    if (!is_of_database) jobs[index].after = jobs_before(step);
    writers_[lower_case(step.table.full())] = index;
  }

  std::vector<Job> jobs;

 private:
  size_t job_named(std::string name) {
    constexpr size_t kLongestJobName = 60;
    const auto [known, is_new] = by_wanted_name_.try_emplace(name, jobs.size());
    if (!is_new) return known->second;
    std::ranges::replace_if(name, [](unsigned char c) { return std::isalnum(c) == 0 && c != '.'; }, '_');
    name = name.substr(0, kLongestJobName);
    if (std::ranges::contains(jobs, name, &Job::name)) name += std::format("-{}", jobs.size());
    jobs.push_back({std::move(name)});
    return known->second;
  }

  /// A table that its checks read comes later only where that would be a cycle.
  std::vector<size_t> jobs_before(const Step& step) const {
    std::vector<catalog::TableName> read = step.inputs;
    for (const auto& [table, checks] : project_.checks) {
      if (step_that_writes(project_, table) != step.table) continue;
      for (const project::Check& check : checks) read.append_range(quality::tables_read(check));
    }
    std::set<size_t> earlier;
    for (const catalog::TableName& table : read) {
      const auto writer = writers_.find(lower_case(step_that_writes(project_, table).full()));
      if (writer != writers_.end()) earlier.insert(writer->second);
    }
    return {earlier.begin(), earlier.end()};
  }

  const project::Project& project_;
  std::map<std::string, size_t> by_wanted_name_;
  std::map<std::string, size_t> writers_;
};

}  // namespace

std::vector<Job> jobs_of(const project::Project& project, const std::vector<model::Model>& models) {
  JobPlanner planner(project);
  for (const Step& step : select_steps(project, models, {})) planner.add(step);
  return std::move(planner.jobs);
}

}  // namespace tarn::pipeline
