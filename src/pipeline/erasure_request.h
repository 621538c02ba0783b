#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/error.h"
#include "io/http.h"
#include "maintain/purge.h"
#include "observe/run_context.h"

namespace tarn::pipeline {

struct ErasureRequest {
  const project::TableConfig& config;
  std::string condition;  // SQL
  std::string reason;
};

/// What an erasure did, or would do.
struct ErasureReceipt {
  std::string id;  // empty unless it is recorded
  int64_t recorded_micros = 0;
  std::optional<int64_t> keys;  // of a table that has one
  bool names_a_subject = true;  // false if the condition matches nothing, and names nothing that may yet come
  maintain::PurgedTables tables;
  std::set<catalog::TableName> rebuilt;
  // Copies beyond its reach.
  std::set<std::string> landing_files;
  std::vector<std::string> backups;
  std::set<std::string> kept_files;
  std::vector<std::string> folders;  // whose storage may keep versions of removed files
  std::vector<const project::Exposure*> exposures;

  std::vector<std::string> notes;
  std::vector<Error> problems;  // why it is unfinished
};

/// Changes nothing. Throws kUsage for a condition that cannot be evaluated, and quotes none of its literals.
ErasureReceipt foresee_erasure(const observe::RunContext& run, const ErasureRequest& request);

/// Records the erasure and applies it, with any that are unfinished. It throws only before it has recorded it.
ErasureReceipt erase(const observe::RunContext& run, const ErasureRequest& request, io::Http& http);

}  // namespace tarn::pipeline
