#pragma once

#include <array>
#include <chrono>
#include <climits>
#include <format>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simulation/disk.h"
#include "simulation/invariants.h"
#include "simulation/scheduler.h"

namespace tarn::simulation {

enum class Fault { kError, kLostReply, kTimeOut, kOutage, kFullDisk, kKill, kPowerCut, kClockForward, kClockBack };
constexpr std::array kFaultNames{"error", "lost reply", "time-out",      "catalog outage", "full disk",
                                 "kill",  "power cut",  "clock forward", "clock back"};

/// What becomes of a call that is not refused at once.
enum class Verdict { kPasses, kLosesReply, kArrivesLate };

/// Decides, at each storage and catalog call, whose turn it is and what goes wrong.
class Adversity {
 public:
  Adversity(test::OrdersProject& project, test::RandomStream& random, Invariants& invariants, Journal& journal)
      : project_(project), random_(random), invariants_(invariants), journal_(journal) {}

  Disk& disk() { return disk_; }
  bool has_struck() const { return has_struck_; }

  /// Runs two writers to their ends, with at most so many faults. Afterwards all is mended, and no commit is under way.
  void interleave(int faults, const std::function<void(int)>& writer) {
    faults_left_ = faults;
    calls_per_turn_ = std::array{15, 100, 1000}[random_.below(3)];
    passes_left_ = std::array{1, 1, 3, INT_MAX, INT_MAX}[random_.below(5)];
    calm_ = std::array{1, 3, 10}[random_.below(3)];
    scheduler_.run(writer);
    while (!late_.empty()) deliver_late_commit();
    if (faults > 0 && random_.below(4) == 0) disk_.cut_power(random_, journal_);
    writers_ = {};
    faults_left_ = full_disk_calls_ = 0;
    has_struck_ = false;
  }

  /// Throws if the call fails before its effect.
  Verdict enter(int writer, std::string_view call) {
    const std::string verb(call.substr(0, call.find(' ')));
    const std::string told = without_folder(call);
    journal_.add_call(told);
    if (!late_.empty() && random_.below(40) == 0) deliver_late_commit();
    maybe_pass_turn(writer, verb);
    refuse_if_broken(writer, verb);
    const bool follows_commit = std::exchange(writers_[writer].has_just_committed, false);
    if (faults_left_ == 0 || random_.below(odds_against_fault(verb, follows_commit)) != 0) return Verdict::kPasses;

    const Fault fault = choose_fault(verb);
    --faults_left_;
    has_struck_ = true;
    journal_.count(std::format("fault: {}", kFaultNames[std::to_underlying(fault)]));
    journal_.note(std::format("    {}: {} at {}", writer, kFaultNames[std::to_underlying(fault)], told));
    const Verdict verdict = strike(writer, fault, verb);
    if (verdict == Verdict::kPasses) refuse_if_broken(writer, verb);
    if (verdict == Verdict::kLosesReply) journal_.count("failed after: " + verb);
    return verdict;
  }

  void after_commit(int writer, std::span<const catalog::TableCommit> commits, catalog::CommitOutcome outcome) {
    writers_[writer].has_just_committed = true;
    record_commit(std::to_string(writer), commits, outcome);
  }

  void delay(std::span<const catalog::TableCommit> commits) { late_.emplace_back(commits.begin(), commits.end()); }

 private:
  struct Writer {
    bool is_dead = false;
    bool has_just_committed = false;
    int outage_calls = 0;
  };

  void maybe_pass_turn(int writer, std::string_view verb) {
    if (!scheduler_.are_both_running() || passes_left_ == 0) return;
    // A commit's sync is its last call before the swap.
    if (random_.below(verb == "commit" || verb == "sync" ? 4 : calls_per_turn_) != 0) return;
    --passes_left_;
    invariants_.check_now();
    journal_.count("effect: turn passed");
    scheduler_.pass_turn(writer);
  }

  /// So that rare calls fail about as often as common ones, and the moments around a commit most often.
  int odds_against_fault(const std::string& verb, bool follows_commit) const {
    static const std::map<std::string, int> odds{{"stat", 8},     {"list", 12},   {"sync", 20},   {"remove", 20},
                                                 {"create", 100}, {"write", 400}, {"close", 100}, {"open", 300},
                                                 {"read", 400},   {"load", 400}};
    if (verb == "commit") return 6;
    if (follows_commit) return 20;
    const auto found = odds.find(verb);
    return calm_ * (found != odds.end() ? found->second : 40);
  }

  static bool needs_space(std::string_view verb) { return verb == "create" || verb == "write" || verb == "close"; }
  static bool is_of_catalog(std::string_view verb) { return verb == "load" || verb == "commit"; }

  std::string without_folder(std::string_view call) const {
    std::string text(call);
    const std::string& folder = project_.folder.path().native();
    if (const size_t at = text.find(folder); at != std::string::npos) text.erase(at, folder.size());
    return text;
  }

  Fault choose_fault(std::string_view verb) {
    if (random_.below(2) == 0) return std::array{Fault::kError, Fault::kLostReply, Fault::kTimeOut}[random_.below(3)];
    const auto fault = static_cast<Fault>(random_.below(kFaultNames.size()));
    if (fault == Fault::kOutage || fault == Fault::kFullDisk)
      return is_of_catalog(verb) ? Fault::kOutage : Fault::kFullDisk;
    return fault;
  }

  Verdict strike(int writer, Fault fault, const std::string& verb) {
    // A round's jumps stay under a day in all, which is as long as orphan removal lets a commit take.
    const std::chrono::minutes jump(1 + random_.below(240));
    switch (fault) {
      case Fault::kError: refuse(verb, "an I/O error");
      case Fault::kLostReply:
        if (verb == "commit" && random_.below(3) == 0) writers_[writer].outage_calls = 1 + random_.below(10);
        return Verdict::kLosesReply;
      case Fault::kTimeOut:
        project_.clock.advance(std::chrono::seconds(30));
        if (verb == "commit") return Verdict::kArrivesLate;
        if (random_.below(2) == 0) return Verdict::kLosesReply;
        refuse(verb, "timed out");
      case Fault::kOutage: writers_[writer].outage_calls = 1 + random_.below(10); break;
      case Fault::kFullDisk: full_disk_calls_ = 1 + random_.below(12); break;
      case Fault::kKill: writers_[writer].is_dead = true; break;
      case Fault::kPowerCut:
        writers_[0].is_dead = writers_[1].is_dead = true;
        disk_.cut_power(random_, journal_);
        break;
      case Fault::kClockForward: project_.clock.advance(jump); break;
      case Fault::kClockBack: project_.clock.advance(-jump); break;
    }
    return Verdict::kPasses;
  }

  void refuse_if_broken(int writer, const std::string& verb) {
    if (writers_[writer].is_dead || journal_.violation) throw Error(ErrorKind::kIo, "the process is dead");
    if (is_of_catalog(verb) && writers_[writer].outage_calls > 0) {
      --writers_[writer].outage_calls;
      refuse(verb, "the catalog cannot be reached");
    }
    if (needs_space(verb) && full_disk_calls_ > 0) {
      --full_disk_calls_;
      refuse(verb, "no space left on the device");
    }
  }

  [[noreturn]] void refuse(const std::string& verb, std::string_view why) {
    journal_.count("failed before: " + verb);
    throw Error(ErrorKind::kIo, std::format("cannot {}: {}", verb, why));
  }

  void deliver_late_commit() {
    const std::vector<catalog::TableCommit> commits = std::move(late_.front());
    late_.erase(late_.begin());
    invariants_.check_now();
    const catalog::CommitOutcome outcome = project_.real_catalog->commit(commits).outcome;
    if (outcome == catalog::CommitOutcome::kLanded) journal_.count("effect: commit landed late");
    record_commit("late", commits, outcome);
  }

  void record_commit(std::string_view who, std::span<const catalog::TableCommit> commits,
                     catalog::CommitOutcome outcome) {
    const std::string what = outcome == catalog::CommitOutcome::kLanded ? "landed" : "refused";
    std::string step = std::format("    {}: {}", who, what);
    for (const catalog::TableCommit& commit : commits) step += " " + commit.name.full();
    journal_.note(std::move(step));
    journal_.count("effect: commit " + what);
    invariants_.check_now();
  }

  test::OrdersProject& project_;
  test::RandomStream& random_;
  Invariants& invariants_;
  Journal& journal_;
  Disk disk_{project_.real_storage, project_.clock};
  Scheduler scheduler_;
  std::array<Writer, 2> writers_;
  std::vector<std::vector<catalog::TableCommit>> late_;  // their writers have given up waiting
  int calls_per_turn_ = 1;
  int passes_left_ = 0;  // after the last, one writer stands still for all the rest of the other's command
  int calm_ = 1;         // in a calm round, faults last until the late calls of a long command
  int faults_left_ = 0;
  int full_disk_calls_ = 0;
  bool has_struck_ = false;
};

}  // namespace tarn::simulation
