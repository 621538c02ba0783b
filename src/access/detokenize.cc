#include "access/detokenize.h"

#include <arrow/record_batch.h>

#include <format>
#include <ranges>

#include "access/query_session.h"
#include "base/sql_text.h"
#include "base/text.h"
#include "govern/vault.h"
#include "table/cells.h"

namespace tarn::access {
namespace {

constexpr size_t kMostTokens = 10'000;

/// "address.street" is a column of that name, or else a field inside one.
std::string tokens_query(const Subject& subject, const std::string& column, const std::vector<std::string>& tokens) {
  std::vector<std::string> path{quote_identifier(column)};
  if (subject.schema() != nullptr && subject.schema()->find(column) == nullptr) {
    path = column | std::views::split('.') |
           std::views::transform([](auto part) { return quote_identifier(std::string_view(part)); }) |
           std::ranges::to<std::vector>();
  }
  std::vector<std::string> literals{"NULL"};
  for (const std::string& token : tokens) {
    if (govern::parse_token(token)) literals.push_back(quote_literal(token));
  }
  return std::format("SELECT DISTINCT t.{0} FROM {1}.{2} t WHERE t.{0} IN ({3})", join(path, "."),
                     quote_identifier(subject.name().space), quote_identifier(subject.name().name),
                     join(literals, ", "));
}

}  // namespace

std::vector<std::optional<std::string>> detokenize(Gatekeeper& keeper, const Caller& caller,
                                                   const catalog::TableName& table, const std::string& column,
                                                   const std::vector<std::string>& tokens) {
  if (tokens.size() > kMostTokens)
    throw Error(ErrorKind::kUsage, std::format("a request has at most {}", format_count(kMostTokens, "token")));
  const Subject subject = Subject::named(keeper.project, keeper.lake.catalog, table);
  Caller narrowed{.name = caller.name, .via = caller.via};
  for (const project::Role* role : keeper.decider().granted(caller.roles, &project::Role::detokenize, subject))
    narrowed.roles.push_back(role->name);
  if (narrowed.roles.empty()) keeper.deny(caller, table, "no role of the caller has `detokenize` on it");
  // The caller could put any token there.
  if (subject.is_foreign_view() || keeper.decider().decide(caller.roles, subject).may_write) {
    keeper.deny(caller, table,
                "tokens are not reversed from a table that the caller may write, or from another engine's view");
  }

  std::vector<govern::Token> seen;
  QuerySession session(keeper, narrowed);
  sql::Result& result = session.open(tokens_query(subject, column, tokens));
  session.reading([&] {
    result.read_batches(sql::ForeignTypes::kRefuse, [&](const table::Batch& batch) {
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        const iceberg::Value value = table::value_at(*batch->column(0), row);
        if (const auto* text = std::get_if<std::string>(&value)) seen.push_back(govern::parse_token(*text).value());
      }
    });
  });
  const auto originals = seen.empty() ? std::map<govern::Token, std::string>()
                                      : govern::VaultReader(keeper.project, keeper.lake).find(seen);
  keeper.record(caller, {.action = "detokenize",
                         .table = table.full(),
                         .details = {{"tokens", std::to_string(originals.size())}},
                         .role = join(narrowed.roles, ","),
                         .columns = {column}});

  std::vector<std::optional<std::string>> answers;
  for (const std::string& text : tokens) {
    const auto token = govern::parse_token(text);
    answers.push_back(token && originals.contains(*token) ? std::optional(originals.at(*token)) : std::nullopt);
  }
  return answers;
}

}  // namespace tarn::access
