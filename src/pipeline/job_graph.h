#pragma once

#include <string>
#include <vector>

#include "model/model_graph.h"

namespace tarn::pipeline {

/// A part of a run that an orchestrator starts by itself.
struct Job {
  std::string name;                    // unique, short, and only of letters, digits and `_.-`
  std::vector<std::string> arguments;  // of `tarn run`
  std::vector<size_t> after;           // earlier jobs, which must have published what it or its checks read
};

/// One for each step of a whole run. The bronze tables of a database are one job, since they share a slot.
std::vector<Job> jobs_of(const project::Project& project, const std::vector<model::Model>& models);

}  // namespace tarn::pipeline
