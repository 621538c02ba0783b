#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "ingest/database_feed.h"
#include "ingest/stream_feed.h"
#include "pipeline/selection.h"

namespace tarn::pipeline {

/// The sources that one run reads. A database is caught up at its first table, and acknowledged and let go after its
/// last.
class RunFeeds {
 public:
  /// A batch brings its own. The arguments must outlive it.
  RunFeeds(std::span<const Step> steps, const std::optional<Batch>& batch, std::vector<std::string>& warnings);

  observe::StepReport ingest(const observe::RunContext& run, const project::TableConfig& config);

 private:
  observe::StepReport ingest_database_table(const observe::RunContext& run, const project::TableConfig& config);

  const std::optional<Batch>& batch_;
  std::map<std::string, ingest::StreamFeed> streams_;
  std::map<std::string, std::set<std::string>> remaining_;  // tables, by source
  std::map<std::string, ingest::DatabaseFeed> feeds_;
  std::vector<std::string>& warnings_;
};

/// A failure becomes a warning, since it loses nothing.
void acknowledge_feed(const observe::RunContext& run, ingest::DatabaseFeed& feed, std::string_view source,
                      std::vector<std::string>& warnings);

}  // namespace tarn::pipeline
