#pragma once

#include <span>
#include <string>
#include <vector>

#include "pipeline/job_graph.h"

// A project's jobs for another scheduler. Any job that does not exit with 0 stops those after it, and no others.
namespace tarn::exports {

struct Schedule {
  std::string project_name;
  std::vector<std::string> run_arguments;  // of tarn, up to and with `run`
  std::span<const pipeline::Job> jobs;
};

/// A Python file for Airflow 3. `timetable` is a cron expression or one of Airflow's presets.
std::string airflow_dag(const Schedule& schedule, const std::string& timetable);

/// In the Amazon States Language, with a Fargate task for each job. The caller fills in its `${...}`.
std::string state_machine(const Schedule& schedule);

}  // namespace tarn::exports
