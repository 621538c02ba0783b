#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tarn::diagnosis {

struct Evidence {
  std::string kind;  // "step", "check", "history", "drift", "quarantine", "upstream", "source", "cluster" or "gap"
  std::string text;
  bool may_quote = false;  // a cell, so that it is for the caller alone
};

/// What a finding's command is.
enum class Action {
  kRetry,    // a run that gives nothing up, and needs no decision
  kRepair,   // it mends the trouble, if someone decides so
  kEdit,     // it mends the trouble once the remedy's step has been taken by hand
  kInspect,  // it shows more
};

std::string_view to_string(Action action);

/// One root cause. Only its evidence can quote a cell.
struct Finding {
  std::string cause;
  std::string table;  // empty if it is the project's
  std::string summary;
  Action action = Action::kInspect;
  std::string remedy;
  std::string command;
  std::string otherwise;  // another way out, if there is one
  std::vector<Evidence> evidence;
  std::vector<std::string> affects;    // the other tables that it keeps from being up to date
  std::vector<std::string> selectors;  // of a retry, as `--select` takes them
};

}  // namespace tarn::diagnosis
