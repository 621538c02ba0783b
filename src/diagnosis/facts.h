#pragma once

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "observe/health.h"

// What a diagnosis goes by, as plain values. What its caller may not see is not among them, so no rule can tell of it.
// A time is in microseconds since 1970, and 0 if it is not known.
namespace tarn::diagnosis {

struct RejectGroup {
  std::string cause;
  std::string column;
  bool is_known_column = false;  // or else its name is input like any cell
  int64_t rows = 0;
  std::string example;  // one's place and reason, which may quote a cell
};

struct ColumnChange {
  enum class Kind { kAdded, kRenamed, kDropped, kRetyped, kNoLongerSent };

  Kind kind = Kind::kAdded;
  std::string column;
  std::string became;  // its new name or type
  int64_t at = 0;
};

/// A table's steps in the last day.
struct PastSteps {
  int64_t good = 0;
  int64_t held = 0;
  int64_t failed = 0;
  int64_t failed_alike = 0;  // with the error that it has now
  int64_t last_good_at = 0;
  int64_t batches = 0;  // good steps that wrote rows
  int64_t batch_rows = 0;
  int64_t last_rows_at = 0;
  std::optional<int64_t> lag_micros;  // of the latest that measured it
};

/// What a database said just now.
struct SourceProbe {
  std::string name;
  bool answers = false;
  std::string slot_state;  // "absent", "lost", "streaming" or "idle"
  int64_t lag_bytes = 0;
};

/// One step's table, or a role's budget.
struct TableFacts {
  std::string name;
  std::string source;  // for bronze and silver, the name that `tarn quarantine` takes
  std::string file;    // of the project, that declares it
  bool is_model = false;
  bool has_step = true;
  std::vector<std::string> inputs;
  std::vector<std::string> referenced;  // by those of its reference checks that fail

  /// The caller may not read it. Then all that is known is whether it holds its readers up.
  bool is_hidden = false;
  bool is_stuck = false;

  std::vector<observe::Cause> causes;
  observe::StepFailure failure;
  std::string error;  // may quote a cell
  std::optional<std::string> pause_reason;
  std::string certain_retraction;  // the command, if only one input can be at fault
  int64_t looked_at = 0;
  std::optional<int64_t> promised_freshness_micros;
  bool is_incomplete = false;

  std::optional<PastSteps> past;
  std::vector<ColumnChange> changes;          // oldest first
  std::vector<RejectGroup> rejects;           // largest first
  std::string rejecting_run;                  // if they are those of one run
  std::map<std::string, int64_t> held_files;  // the rows of each source file that a held table has yet to take
  std::optional<SourceProbe> probe;
  std::optional<std::string> lack_of_room;  // by YARN just now: empty if it has room
  std::vector<std::string> gaps;            // what could not be looked at

  bool is_bronze() const { return name.starts_with("bronze."); }
  bool is_silver() const { return !source.empty() && !is_bronze(); }
  /// Null if it has none of that kind.
  const observe::Cause* cause(std::string_view kind) const {
    const auto found = std::ranges::find(causes, kind, &observe::Cause::kind);
    return found != causes.end() ? &*found : nullptr;
  }
  /// The last column that it has gained since then, if any.
  const ColumnChange* added_since(int64_t micros) const {
    const auto found = std::ranges::find_last_if(changes, [&](const ColumnChange& change) {
      return change.kind == ColumnChange::Kind::kAdded && change.at >= micros;
    });
    return found.empty() ? nullptr : &found.front();
  }
  /// Whether no new data gets through it.
  bool blocks() const {
    return is_stuck || pause_reason || cause(observe::Cause::kFailed) != nullptr ||
           cause(observe::Cause::kHeld) != nullptr;
  }
};

struct Facts {
  int64_t now = 0;
  int64_t last_run_at = 0;
  int64_t last_run_micros = 0;
  std::optional<std::string> project_problem;  // why no run can start; empty if the caller may not know
  std::vector<TableFacts> tables;              // each after its inputs
  std::map<std::string, size_t> places;        // in `tables`

  const TableFacts& at(const std::string& name) const { return tables[places.at(name)]; }
  /// These, and all that they are made from or refer to.
  std::set<std::string> with_upstream(std::vector<std::string> names) const {
    std::set<std::string> found;
    while (!names.empty()) {
      const std::string name = std::move(names.back());
      names.pop_back();
      if (!places.contains(name) || !found.insert(name).second) continue;
      names.append_range(at(name).inputs);
      names.append_range(at(name).referenced);
    }
    return found;
  }
};

}  // namespace tarn::diagnosis
