#include "ingest/database_feed.h"

#include <format>
#include <utility>

#include "ingest/slot_session.h"
#include "project/table_names.h"

namespace tarn::ingest {

DatabaseFeed::DatabaseFeed(const project::DatabaseSource& source, FeedOptions options)
    : source_(source), options_(std::move(options)) {}

DatabaseFeed::~DatabaseFeed() = default;

bool DatabaseFeed::read(const observe::RunContext& run) {
  std::optional<uint64_t> target;
  return read_up_to(run, target);
}

bool DatabaseFeed::read_up_to(const observe::RunContext& run, std::optional<uint64_t>& target) {
  failure_.reset();
  try {
    do {
      const bool had_the_slot = session_ && !session_->is_taken();
      if (std::exchange(wants_new_session_, false) || !had_the_slot || session_->is_stale()) {
        session_.reset();
        // The server takes a moment to notice that the last one has gone.
        const auto patience = had_the_slot ? FeedOptions().patience : options_.patience;
        session_ = std::make_unique<SlotSession>(run, source_, options_, patience);
      }
      if (session_->is_taken()) return true;
      if (!target) target = session_->end_of_log();
      is_caught_up_ = session_->read(*target);
      // Afterwards, so that no change is taken from after a migration that was not seen.
      session_->look_again(run);
    } while (session_->is_stale());
    return is_caught_up_;
  } catch (const std::exception&) {
    failure_ = current_error();
    session_.reset();
    return true;
  }
}

void DatabaseFeed::catch_up(const observe::RunContext& run) {
  for (std::optional<uint64_t> target; !read_up_to(run, target);) {
    for (const project::TableConfig& config : run.project.tables) {
      if (!options_.wanted.contains(config.name) || earlier_[config.name].error) continue;
      try {
        earlier_[config.name].add(session_->ingest(run, config));
      } catch (const std::exception&) {
        earlier_[config.name].add({.status = observe::StepStatus::kFailed, .error = current_error()});
      }
    }
    try {
      session_->acknowledge(run);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the last one of the run says so, if it fails too
    }
  }
}

bool DatabaseFeed::is_standing_by() const { return session_ && session_->is_taken(); }

bool DatabaseFeed::has_work(const std::string& table) const {
  return failure_ || (session_ && !session_->is_taken() && session_->has_work(table));
}

int64_t DatabaseFeed::waiting_bytes() const { return session_ ? session_->waiting_bytes() : 0; }

int64_t DatabaseFeed::lag_bytes() const { return session_ ? session_->lag_bytes() : 0; }

void DatabaseFeed::retry(const std::string& table) {
  if (wants_new_session_ || !session_ || session_->is_taken() || !session_->has_given_up(table)) return;
  wants_new_session_ = true;
  options_.snapshot_patience = std::min(2 * options_.snapshot_patience, FeedOptions().snapshot_patience);
}

observe::StepReport DatabaseFeed::ingest(const observe::RunContext& run, const project::TableConfig& config) {
  observe::StepReport report = std::exchange(earlier_[config.name], {});
  report.table = project::bronze_table(config.name).full();
  if (report.error) return report;
  try {
    if (failure_) throw Error(*failure_);
    ensure(session_ != nullptr, "a batch is read before it is ingested");
    if (session_->is_taken()) {
      report.status = observe::StepStatus::kSkipped;
      report.notes.push_back(std::format("another tarn is following `{}`, and brings it up to date", source_.name));
    } else {
      report.add(session_->ingest(run, config));
      if (!is_caught_up_) report.behind_since_micros = session_->last_commit_micros();
    }
  } catch (const std::exception&) {
    report.add({.status = observe::StepStatus::kFailed, .error = current_error()});
  }
  return report;
}

CopiedRows DatabaseFeed::copy_rows(const observe::RunContext& run, const project::TableConfig& config) {
  return session_->copy_rows(run, config);
}

bool DatabaseFeed::has_snapshot() const { return session_ && session_->has_snapshot(); }

void DatabaseFeed::release_snapshot() {
  if (session_) session_->release_snapshot();
}

void DatabaseFeed::disconnect() { session_.reset(); }

void DatabaseFeed::acknowledge(const observe::RunContext& run) {
  if (session_) session_->acknowledge(run);
}

}  // namespace tarn::ingest
