#include "pipeline/run_feeds.h"

#include <format>

#include "ingest/ingest.h"

namespace tarn::pipeline {

RunFeeds::RunFeeds(std::span<const Step> steps, const std::optional<Batch>& batch, std::vector<std::string>& warnings)
    : batch_(batch), warnings_(warnings) {
  for (const Step& step : steps) {
    if (step.table.space != project::kBronze || !step.config->source.is_database()) continue;
    remaining_[step.config->source.from].insert(step.config->name);
  }
}

observe::StepReport RunFeeds::ingest(const observe::RunContext& run, const project::TableConfig& config) {
  const project::SourceConfig& source = config.source;
  if (source.is_files()) return ingest::ingest_table(run, config);
  if (source.is_database()) return batch_ ? batch_->feed->ingest(run, config) : ingest_database_table(run, config);
  if (batch_) return batch_->streams->ingest(run, config);
  return streams_.try_emplace(source.from, *run.project.find_streams(source.from)).first->second.ingest(run, config);
}

observe::StepReport RunFeeds::ingest_database_table(const observe::RunContext& run,
                                                    const project::TableConfig& config) {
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
