#pragma once

#include <functional>
#include <string>
#include <vector>

#include "api/sight.h"
#include "sql/first_rows.h"

namespace tarn::agent {

struct Answer {
  std::vector<std::string> tables;  // that the model was told of
  std::string sql;
  sql::FirstRows result;
  int attempts = 0;
  int64_t tokens = 0;
};

/// Hears of SQL that was refused or failed.
using FailedAttempt = std::function<void(const std::string& sql, const Error& error)>;

/// Has the project's language model write SQL for the question, and runs it as the caller. The model is sent what the
/// catalog tells the caller, and never a result. Throws kProject if there is no model, and kSql if it writes nothing
/// that runs.
Answer ask(api::Sight& sight, const std::string& question, int64_t most_rows, const FailedAttempt& on_failure);

}  // namespace tarn::agent
