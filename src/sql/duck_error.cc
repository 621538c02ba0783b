#include "sql/duck_error.h"

#include <duckdb/common/string_util.hpp>
#include <utility>

#include "base/text.h"
#include "sql/control_characters.h"
#include "sql/engine.h"
#include "sql/storage_file_system.h"

namespace tarn::sql {
namespace {

constexpr const char* kErrorKindKey = "tarn_kind";
constexpr const char* kErrorHintKey = "tarn_hint";
constexpr const char* kOutOfMemory = "out of memory: ";

/// DuckDB's messages quote values as they are, and name a table's files by the paths that we gave it.
std::string readable_message(const std::string& message) {
  const std::string with_locations = duckdb::StringUtil::Replace(message, std::string(kStoragePrefix), "");
  return escape_control_characters(escape_invalid_utf8(trim(with_locations)));
}

/// The first line. DuckDB's advice, which follows it, is about settings and commands that do not apply here.
std::string without_advice(const std::string& message) {
  return readable_message(message.substr(0, message.find('\n')));
}

}  // namespace

bool is_out_of_memory(const Error& error) { return std::string_view(error.what()).starts_with(kOutOfMemory); }

duckdb::Exception to_duck(const Error& error) {
  return {{{kErrorKindKey, std::to_string(std::to_underlying(error.kind()))},
           {kErrorHintKey, escape_invalid_utf8(error.hint())}},
          duckdb::ExceptionType::INVALID_INPUT,
          escape_invalid_utf8(error.what())};
}

Error from_duck(const duckdb::ErrorData& error) {
  const auto& extra = error.ExtraInfo();
  if (const auto kind = extra.find(kErrorKindKey); kind != extra.end()) {
    return {static_cast<ErrorKind>(std::stoi(kind->second)), readable_message(error.RawMessage()),
            readable_message(extra.at(kErrorHintKey))};
  }
  switch (error.Type()) {
    case duckdb::ExceptionType::INTERRUPT: return {ErrorKind::kCancelled, "the query was cancelled"};
    case duckdb::ExceptionType::OUT_OF_MEMORY:
      return {ErrorKind::kSql, kOutOfMemory + without_advice(error.RawMessage()), "raise `memory_limit` in tarn.yml"};
    case duckdb::ExceptionType::MISSING_EXTENSION:
      return {ErrorKind::kSql, without_advice(error.RawMessage()), "tarn loads no DuckDB extensions"};
    default: return {ErrorKind::kSql, readable_message(error.Message())};
  }
}

}  // namespace tarn::sql
