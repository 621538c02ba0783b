#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "catalog/forwarding_catalog.h"
#include "simulation/adversity.h"

namespace tarn::simulation {

/// The lake as one command has it: nothing is cached from an earlier one, and each call meets the adversity.
class Process {
 public:
  Process(int writer, test::OrdersProject& project, Adversity& adversity)
      : writer_(writer), project_(project), adversity_(adversity) {
    faults_.fail_if(
        [this](std::string_view call) {
          const Verdict verdict = adversity_.enter(writer_, call);
          is_late_ = verdict == Verdict::kArrivesLate;
          return verdict == Verdict::kLosesReply;
        },
        test::When::kAfterEffect);
  }

  table::Lake lake() { return {storage_, catalog_, project_.clock, project_.ids}; }

 private:
  /// Between the faults and the real catalog, where it sees what truly became of a commit.
  class Wire final : public catalog::ForwardingCatalog {
   public:
    explicit Wire(Process& process) : ForwardingCatalog(*process.real_catalog_), process_(process) {}

    catalog::CommitResult commit(std::span<const catalog::TableCommit> commits) override {
      if (process_.is_late_) {
        process_.mount_.sync();  // as a catalog does before it sends a commit
        process_.adversity_.delay(commits);
        return {.outcome = catalog::CommitOutcome::kUnknown, .reason = "timed out"};
      }
      catalog::CommitResult result = real().commit(commits);
      process_.adversity_.after_commit(process_.writer_, commits, result.outcome);
      return result;
    }

   private:
    Process& process_;
  };

  int writer_;
  test::OrdersProject& project_;
  Adversity& adversity_;
  bool is_late_ = false;  // of the call that is under way
  test::Faults faults_;
  Disk::Mount mount_{adversity_.disk()};
  test::FaultyStorage storage_{mount_, faults_};
  std::unique_ptr<catalog::Catalog> real_catalog_ = project_.open_catalog(storage_);
  Wire wire_{*this};
  test::FaultyCatalog catalog_{wire_, faults_};
};

}  // namespace tarn::simulation
