#include "pipeline/run_feeds.h"

#include <format>

namespace tarn::pipeline {

RunFeeds::RunFeeds(std::span<const Step> steps, std::vector<std::string>& warnings) : warnings_(warnings) {
  for (const Step& step : steps) {
    if (step.table.space != project::kBronze || !step.config->source.is_database()) continue;
    remaining_[step.config->source.from].insert(step.config->name);
  }
}

observe::StepReport RunFeeds::ingest(const observe::RunContext& run, const project::TableConfig& config) {
  const std::string& source = config.source.from;
  std::set<std::string>& remaining = remaining_[source];
  const auto [entry, is_new] =
      feeds_.try_emplace(source, *run.project.find_source(source), ingest::FeedOptions{.wanted = remaining});
  ingest::DatabaseFeed& feed = entry->second;
  if (is_new) {
    run.observer.phase_started(source, "catching up", 0);
    feed.catch_up(run);
  }
  observe::StepReport report = feed.ingest(run, config);
  remaining.erase(config.name);
  if (remaining.empty()) {
    acknowledge_feed(run, feed, source, warnings_);
    feeds_.erase(entry);
  }
  return report;
}

void acknowledge_feed(const observe::RunContext& run, ingest::DatabaseFeed& feed, std::string_view source,
                      std::vector<std::string>& warnings) {
  try {
    feed.acknowledge(run);
  } catch (const std::exception&) {
    warnings.push_back(std::format("the slot of `{}` is not advanced yet: {}", source, current_error().what()));
  }
}

}  // namespace tarn::pipeline
