#pragma once

#include <span>
#include <string>
#include <vector>

#include "sql/postgres_values.h"

// The text that Postgres's clients send. None of this starts a database, and nothing is allowed or refused by it.
namespace tarn::sql {

/// Each statement from its first token on, without its semicolon. There are no empty ones.
std::vector<std::string> split_statements(const std::string& text);

/// A statement's tokens: a bare word in lower case, and a string or a quoted name without its quotes.
std::vector<std::string> statement_words(const std::string& statement);
/// The statement's text from that token on.
std::string statement_from(const std::string& statement, size_t token);

/// The names in a setting such as `"$user", public`.
std::vector<std::string> read_setting_list(const std::string& value);

/// Gives `types` an entry for each of the statement's parameters, and a type to one that can only be an array.
void note_parameters(const std::string& statement, std::vector<PostgresOid>& types);

/// As DuckDB must be told it: without `pg_catalog.` and collations, with Postgres's `~`, array constants, `::regclass`
/// and alias of generate_series(), and with parameters cast to their types. Text is left to take any type, unless
/// `casts_text`.
std::string from_postgres_dialect(const std::string& statement, std::span<const PostgresOid> types, bool casts_text);

}  // namespace tarn::sql
