#include "diagnosis/failure_signs.h"

#include <re2/re2.h>

#include <algorithm>
#include <format>
#include <utility>

#include "diagnosis/causes.h"
#include "observe/ops_rows.h"
#include "project/table_names.h"

namespace tarn::diagnosis {
namespace {

std::string without_values(std::string text) {
  static const RE2 quoted(R"("([^"\\]|\\.)*")");
  RE2::GlobalReplace(&text, quoted, "");
  return text;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) { return text.contains(phrase); });
}

std::string captured(const std::string& text, const char* pattern) {
  std::string part;
  RE2::PartialMatch(text, pattern, &part);
  return part;
}

/// The project's table in whose folder the message names a file, if there is one.
std::string owner_of_file(const project::Project& project, std::string_view message) {
  std::vector<catalog::TableName> tables;
  for (const project::TableConfig& config : project.tables) tables.append_range(project::tables_of_source(config.name));
  for (const project::ModelConfig& model : project.models) tables.push_back(project::gold_table(model.name));
  for (const catalog::TableName& table : tables) {
    const std::string folder = project.table_location(table.space, table.name) + "/";
    const size_t scheme_end = folder.find("://");
    if (message.contains(folder.substr(scheme_end == std::string::npos ? 0 : scheme_end + 3))) return table.full();
  }
  return "";
}

struct Signs {
  const Error& error;
  std::string words;
  std::string file_owner;
  bool is_bronze = false;
  bool is_model = false;
  bool has_live_source = false;
  bool is_elsewhere = false;
};

const char* cause_of_io(const Signs& signs) {
  if (signs.error.hint().starts_with("`tarn resync ")) return cause::kSourceLogLost;
  if (signs.words.ends_with("out of memory")) return cause::kOutOfMemory;
  if (signs.error.hint().starts_with("free some disk space")) return cause::kDiskFull;
  if (!signs.file_owner.empty())
    return has_any(signs.words, {"it ends at byte", "ends early"}) ? cause::kDamagedFile : cause::kStorageTrouble;
  if (signs.is_elsewhere && has_any(signs.words, {"Spark", "spark-submit", "Trino"})) return cause::kEngineTrouble;
  if (!signs.has_live_source) return cause::kStorageTrouble;
  const bool is_source_itself = !captured(signs.words, "(the source `[^`]*`: )").empty();
  if (is_source_itself || signs.error.hint() == "run again" || signs.words.contains("schema registry"))
    return cause::kSourceDown;
  const bool is_lake = has_any(
      signs.words, {"catalog", "whether the commit", "cannot read ", "cannot write ", "cannot list ", "cannot open "});
  return is_lake ? cause::kStorageTrouble : cause::kSourceUnfit;
}

const char* cause_of_sql(const Signs& signs) {
  if (signs.error.hint().contains("`memory_limit`")) return cause::kOutOfMemory;
  if (!signs.file_owner.empty()) return cause::kDamagedFile;
  if (!signs.is_model || has_any(signs.words, {"IO Error", "Invalid Error", "INTERNAL Error"})) return "";
  return has_any(signs.words, {"Binder Error", "Catalog Error", "Parser Error"}) ? cause::kModelInvalid
                                                                                 : cause::kModelError;
}

const char* cause_of_settings(const Signs& signs) {
  if (signs.error.hint().contains("--allow-breaking")) return cause::kBreakingChange;
  if (signs.words.contains("breaks the model's contract")) return cause::kContractMismatch;
  if (has_any(signs.words, {"token key", "`token_key`"})) return cause::kWrongTokenKey;
  return signs.is_model ? cause::kModelInvalid : cause::kWrongSettings;
}

const char* cause_of_data(const Signs& signs) {
  if (!signs.file_owner.empty()) return cause::kDamagedFile;
  if (signs.is_model) return cause::kModelError;
  if (!signs.is_bronze || !signs.words.starts_with("cannot read ")) return "";
  const std::string_view first_file = std::string_view(signs.words).substr(0, signs.words.find('\n'));
  return first_file.contains("`source.") ? cause::kAmbiguousFile : cause::kUnreadableFile;
}

const char* cause_of_error(const Signs& signs) {
  switch (signs.error.kind()) {
    case ErrorKind::kIo: return cause_of_io(signs);
    case ErrorKind::kSql: return cause_of_sql(signs);
    case ErrorKind::kProject: return cause_of_settings(signs);
    case ErrorKind::kInvalidData:
    case ErrorKind::kUnsupported: return cause_of_data(signs);
    case ErrorKind::kNotFound: return signs.file_owner.empty() ? "" : cause::kMissingFile;
    case ErrorKind::kConflict: return cause::kWriteConflict;
    case ErrorKind::kBusy: return signs.is_elsewhere ? cause::kNoCapacity : cause::kStorageTrouble;
    default: return "";
  }
}

}  // namespace

observe::StepFailure classify_failure(const project::Project& project, const catalog::TableName& table,
                                      const observe::StepReport& step, const std::string& run_id) {
  if (step.status != observe::StepStatus::kFailed || !step.error) return {};
  const std::string message = observe::without_cells(step.error->what());
  // DuckDB names a file that it cannot make sense of where it might also quote a cell.
  const bool may_name_file = has_any(message, {"Invalid Input Error", "IO Error", "Invalid Error"});
  const bool is_bronze = table.space == project::kBronze;
  const auto config = std::ranges::find(project.tables, table.name, &project::TableConfig::name);
  const Signs signs{.error = *step.error,
                    .words = without_values(message),
                    .file_owner = owner_of_file(project, may_name_file ? step.error->what() : message),
                    .is_bronze = is_bronze,
                    .is_model = table.space == project::kGold,
                    .has_live_source = is_bronze && config != project.tables.end() && !config->source.is_files(),
                    .is_elsewhere = step.engine != "local"};
  observe::StepFailure failure{.run_id = run_id,
                               .cause = cause_of_error(signs),
                               .hint = without_values(step.error->hint()),
                               .target = signs.file_owner};
  failure.is_of_metadata = !failure.target.empty() && has_any(message, {".avro", ".metadata.json"});
  if (failure.cause == cause::kSourceLogLost) failure.target = captured(failure.hint, "^`tarn resync ([^`]+)`");
  if (failure.cause == cause::kModelInvalid) {
    failure.column = captured(message, R"re((?:Referenced column|column named|Column) "([^"]+)")re");
  }
  return failure;
}

std::string_view classify_reject(std::string_view reason) {
  if (reason.starts_with("unknown field `")) return cause::kUnknownColumn;
  if (reason.starts_with("new field `")) return cause::kUnclassifiedColumn;
  if (!reason.starts_with('`')) return cause::kRejectedRows;
  const std::string words = without_values(std::string(reason));
  if (words.contains("` is required")) return cause::kMissingRequiredValue;
  if (has_any(words,
              {"which is below ", "which is above ", "which is not above ", "which is not below ",
               "which is not one of ", "which is shorter ", "which is longer ", "which does not match the pattern "})) {
    return cause::kBrokenConstraint;
  }
  const bool is_misfit = has_any(
      words, {"which is not a valid ", " belongs", "its column does not hold", "`source.date_format`", "encoding"});
  return is_misfit ? cause::kTypeDrift : cause::kRejectedRows;
}

}  // namespace tarn::diagnosis
