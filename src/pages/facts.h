#pragma once

#include <optional>
#include <string>
#include <vector>

#include "pages/profile.h"

// All that a dataset's page says, as plain values. A page leaves out what is absent. Times are in microseconds.
namespace tarn::pages {

enum class DatasetKind { kSilver, kHistory, kModel, kIncrementalModel, kView, kExternal, kOther };

struct Column {
  iceberg::Field field;
  bool is_protected = false;
  std::optional<ColumnProfile> profile;
};

struct Columns {
  std::vector<Column> listed;
  bool is_profiled = false;
  int64_t rows = 0;  // that the nulls are among
  int64_t sampled_rows = 0;
  bool is_whole = false;
};

struct ColumnChange {
  std::optional<iceberg::Field> before;
  std::optional<iceberg::Field> after;
};

struct Publish {
  struct Rows {
    int64_t written = 0;
    int64_t removed = 0;
    int64_t left = 0;
  };

  int64_t at = 0;
  bool is_first = false;
  std::optional<Rows> rows;
  std::vector<ColumnChange> columns;
};

struct CheckFact {
  enum class State { kUnknown, kNotRun, kPassed, kFailed, kCouldNotRun, kHolds };

  std::string name;
  State state = State::kUnknown;
};

struct ExposureFact {
  project::Exposure exposure;
  std::vector<std::string> through;  // those of its inputs that are this dataset, or are made from it
};

struct RoleFact {
  std::string name;
  bool is_masked = false;
  bool is_filtered = false;
};

struct ReaderFact {
  std::string actor;
  int64_t reads = 0;
  int64_t last_at = 0;
};

constexpr int kReaderDays = 30;

struct Facts {
  std::string name;
  DatasetKind kind = DatasetKind::kOther;
  bool is_built = false;
  std::string description;
  std::string owner;
  std::string domain;
  std::string runbook;

  std::string file;  // that declares it
  std::optional<project::SourceConfig> source;
  project::TableMode mode = project::TableMode::kAppend;
  std::vector<std::string> key;
  std::vector<std::string> inputs;

  std::optional<int64_t> refreshed_at;
  std::optional<int64_t> rows;
  std::optional<project::Slo> slo;
  std::vector<std::string> states;  // as `tarn status` has them
  std::vector<Publish> publishes;   // the latest first

  Columns columns;
  std::optional<std::vector<CheckFact>> checks;

  std::vector<std::string> readers;  // models
  std::vector<std::string> later_readers;
  std::vector<ExposureFact> exposures;
  std::vector<RoleFact> roles;
  bool is_complete = true;  // false: some of those four are left out
  std::optional<std::vector<ReaderFact>> recent_readers;
};

}  // namespace tarn::pages
