#pragma once

#include <string>

#include "api/sight.h"
#include "sql/first_rows.h"

namespace tarn::agent {

constexpr int64_t kUsualRows = 100;
constexpr int64_t kMostRows = 1000;

/// Runs one statement as the caller, under its policy and limits, and gives as much as suits a model's context.
sql::FirstRows run_bounded(api::Sight& sight, const std::string& statement, int64_t most_rows);

/// With `columns`, `rows` as objects, and `truncated`.
api::Json rows_json(const sql::FirstRows& first);

}  // namespace tarn::agent
