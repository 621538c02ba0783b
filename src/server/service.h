#pragma once

#include <atomic>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "pipeline/lane.h"

namespace tarn::server {

/// One version of a project, running continuously. Its lanes share `memory_limit`.
class Service {
 public:
  /// The lake's parts and `http` must outlive it. Throws if a model is wrong.
  Service(project::Project project, const table::Lake& lake, io::Http& http, const pipeline::ServiceLog& log);

  /// Each lane ends after its round. Destroying the service waits for that.
  void request_stop();
  bool has_stopped() const { return working_ == 0; }

  pipeline::LaneState state() const;
  /// In Prometheus's text format: the lake's, if it can be read, and this process's own.
  std::string metrics() const;

 private:
  project::Project project_;
  table::Lake lake_;
  maintain::TableTurns turns_;
  std::vector<std::unique_ptr<pipeline::Lane>> lanes_;
  std::atomic<size_t> working_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace tarn::server
