#pragma once

// The names of causes. They are in `--json`, in alerts and in the lake's health, so none may change.
namespace tarn::diagnosis::cause {

// A check.
constexpr const char* kDuplicateRows = "duplicate_rows";
constexpr const char* kNullValues = "null_values";
constexpr const char* kMissingColumn = "missing_column";
constexpr const char* kUnusualVolume = "unusual_volume";
constexpr const char* kBrokenReference = "broken_reference";
constexpr const char* kCheckFailed = "check_failed";
constexpr const char* kCheckCannotRun = "check_cannot_run";

// Rows in quarantine.
constexpr const char* kTypeDrift = "type_drift";
constexpr const char* kBrokenConstraint = "broken_constraint";
constexpr const char* kMissingRequiredValue = "missing_required_value";
constexpr const char* kUnknownColumn = "unknown_column";
constexpr const char* kUnclassifiedColumn = "unclassified_column";
constexpr const char* kRejectedRows = "rejected_rows";

// A step's error.
constexpr const char* kInputColumnChanged = "input_column_changed";
constexpr const char* kModelInvalid = "model_invalid";
constexpr const char* kModelError = "model_error";
constexpr const char* kContractMismatch = "contract_mismatch";
constexpr const char* kBreakingChange = "breaking_change";
constexpr const char* kUnreadableFile = "unreadable_file";
constexpr const char* kAmbiguousFile = "ambiguous_file";
constexpr const char* kSourceDown = "source_down";
constexpr const char* kSourceLogLost = "source_log_lost";
constexpr const char* kSourceUnfit = "source_unfit";
constexpr const char* kWrongTokenKey = "wrong_token_key";
constexpr const char* kWrongSettings = "wrong_settings";
constexpr const char* kMissingFile = "missing_file";
constexpr const char* kDamagedFile = "damaged_file";
constexpr const char* kOutOfMemory = "out_of_memory";
constexpr const char* kDiskFull = "disk_full";
constexpr const char* kStorageTrouble = "storage_trouble";
constexpr const char* kWriteConflict = "write_conflict";
constexpr const char* kNoCapacity = "no_capacity";
constexpr const char* kEngineTrouble = "engine_trouble";

// Lateness.
constexpr const char* kPaused = "paused";
constexpr const char* kStaleSource = "stale_source";
constexpr const char* kSchedulerStopped = "scheduler_stopped";
constexpr const char* kNotSelected = "not_selected";
constexpr const char* kFallingBehind = "falling_behind";

constexpr const char* kScanBudget = "scan_budget";
constexpr const char* kProjectInvalid = "project_invalid";
constexpr const char* kUpstreamTrouble = "upstream_trouble";
constexpr const char* kUnknown = "unknown";

}  // namespace tarn::diagnosis::cause
