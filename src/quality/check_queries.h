#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "project/check.h"
#include "project/check_sql.h"

// The SQL in checks. None of this starts a database.
namespace tarn::quality {

using project::enclosed;

/// What follows FROM for the rows of `source` that meet a condition, which may be empty.
std::string where(const std::string& source, const std::string& condition);

/// What follows FROM for the rows of a user's query, which may end in a semicolon or a comment.
std::string rows_of_query(const std::string& query);

/// Throws kSql unless each expression in the check is one expression and each query one SELECT, and kUnsupported for a
/// filter that its measure cannot take.
void require_sound(const project::Check& check);

/// Throws one kProject error that lists, by file and line, the checks that are not sound.
void require_sound(const std::map<catalog::TableName, std::vector<project::Check>>& checks);

}  // namespace tarn::quality
