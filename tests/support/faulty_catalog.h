#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "catalog/catalog.h"
#include "support/faults.h"

namespace tarn::test {

/// Passes each call through `faults`, and lets a test script the coming commits, one entry for each.
/// A commit that fails before its effect throws; one that fails after it answers "unknown", as the contract demands.
class FaultyCatalog final : public catalog::Catalog {
 public:
  FaultyCatalog(catalog::Catalog& inner, Faults& faults) : inner_(inner), faults_(faults) {}

  /// Runs `other_writer` just before the next commit, so that two writers interleave. Its own commits are not scripted.
  void before_commit(std::function<void()> other_writer) {
    script([this, other_writer = std::move(other_writer)](Commits commits) {
      run_unscripted(other_writer);
      return inner_.commit(commits);
    });
  }

  /// Applies the next commit, runs `meanwhile`, and answers "unknown".
  void lose_answer(std::function<void()> meanwhile = {}) {
    script([this, meanwhile = std::move(meanwhile)](Commits commits) {
      inner_.commit(commits);
      run_unscripted(meanwhile);
      return unknown();
    });
  }

  /// Keeps the next commit back, runs `meanwhile`, and answers "unknown". It lands only through deliver_late().
  void lose_request(std::function<void()> meanwhile = {}) {
    script([this, meanwhile = std::move(meanwhile)](Commits commits) {
      lost_.assign(commits.begin(), commits.end());
      run_unscripted(meanwhile);
      return unknown();
    });
  }

  /// Hands the commit that was kept back last to the real catalog.
  catalog::CommitOutcome deliver_late() { return inner_.commit(lost_).outcome; }

  std::vector<std::string> list_namespaces() override {
    return faults_.pass("list_namespaces", [&] { return inner_.list_namespaces(); });
  }

  std::vector<catalog::TableName> list_tables() override {
    return faults_.pass("list_tables", [&] { return inner_.list_tables(); });
  }

  std::optional<catalog::Table> load(const catalog::TableName& name) override {
    return faults_.pass("load " + name.full(), [&] { return inner_.load(name); });
  }

  catalog::CommitResult commit(std::span<const catalog::TableCommit> commits) override {
    std::string call = "commit";
    for (const catalog::TableCommit& commit : commits) call += " " + commit.name.full();
    const std::optional<When> failure = faults_.enter(call);
    if (failure == When::kBeforeEffect) throw Faults::injected(call);
    const Handler handler = next_handler();
    catalog::CommitResult result = handler ? handler(commits) : inner_.commit(commits);
    return failure ? unknown() : std::move(result);
  }

  void check_not_left_behind(const catalog::Table& table) override {
    faults_.pass("check_not_left_behind " + table.name.full(), [&] { inner_.check_not_left_behind(table); });
  }

  std::vector<catalog::TableName> list_views() override {
    return faults_.pass("list_views", [&] { return inner_.list_views(); });
  }

  std::optional<catalog::View> load_view(const catalog::TableName& name) override {
    return faults_.pass("load_view " + name.full(), [&] { return inner_.load_view(name); });
  }

  catalog::CommitResult commit_view(const catalog::ViewCommit& commit) override {
    const std::string call = "commit_view " + commit.name.full();
    const std::optional<When> failure = faults_.enter(call);
    if (failure == When::kBeforeEffect) throw Faults::injected(call);
    catalog::CommitResult result = inner_.commit_view(commit);
    return failure ? unknown() : std::move(result);
  }

  std::vector<catalog::Pointer> pointers() override {
    return faults_.pass("pointers", [&] { return inner_.pointers(); });
  }

  catalog::CommitResult repoint(std::span<const catalog::PointerSwap> swaps) override {
    const std::optional<When> failure = faults_.enter("repoint");
    if (failure == When::kBeforeEffect) throw Faults::injected("repoint");
    catalog::CommitResult result = inner_.repoint(swaps);
    return failure ? unknown() : std::move(result);
  }

 private:
  using Commits = std::span<const catalog::TableCommit>;
  using Handler = std::function<catalog::CommitResult(Commits)>;

  static catalog::CommitResult unknown() {
    return {.outcome = catalog::CommitOutcome::kUnknown, .reason = "the connection was dropped"};
  }

  void script(Handler handler) {
    const std::scoped_lock lock(mutex_);
    script_.push_back(std::move(handler));
  }

  Handler next_handler() {
    const std::scoped_lock lock(mutex_);
    if (script_.empty()) return {};
    Handler handler = std::move(script_.front());
    script_.pop_front();
    return handler;
  }

  void run_unscripted(const std::function<void()>& action) {
    std::deque<Handler> later;
    exchange_script(later);
    if (action) action();
    exchange_script(later);
  }

  void exchange_script(std::deque<Handler>& other) {
    const std::scoped_lock lock(mutex_);
    script_.swap(other);
  }

  catalog::Catalog& inner_;
  Faults& faults_;
  std::mutex mutex_;
  std::deque<Handler> script_;
  std::vector<catalog::TableCommit> lost_;
};

}  // namespace tarn::test
