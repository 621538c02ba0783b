#include "server/postgres_session.h"

#include <format>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "sql/postgres_dialect.h"

namespace tarn::server {
namespace {

using CommandKind = PostgresCommand::Kind;

constexpr size_t kMostNamed = 2000;  // statements and portals
constexpr size_t kMostKeptBytes = 64 * kMiB;
constexpr std::chrono::hours kLongestIdleness{1};

std::vector<std::string> statements_in(std::string_view text) {
  if (text.size() > kMiB) throw PostgresError("54000", "the statement is longer than 1MB");
  return sql::split_statements(std::string(text));
}

std::vector<bool> read_formats(WireReader& in) {
  std::vector<bool> binary(in.number<uint16_t>());
  for (auto&& is_binary : binary) is_binary = in.number<int16_t>() != 0;
  return binary;
}

}  // namespace

void PostgresSession::serve(int64_t most_message_bytes) {
  send_ready();
  for (auto last = std::chrono::steady_clock::now();; last = std::chrono::steady_clock::now()) {
    while (runner_.tidy(), !wire_.wait(std::chrono::seconds(1))) {
      if (std::chrono::steady_clock::now() - last > kLongestIdleness)
        throw PostgresError("57P05", "the connection was idle for an hour");
    }
    const PostgresMessage message = wire_.receive(/*has_type=*/true, most_message_bytes);
    if (message.type == 'X') return;
    if (!std::string_view("QPBDECHS").contains(message.type))
      throw PostgresError("08P01", "a message is of a type that tarn does not take");
    if (skips_to_sync_ && message.type != 'S') continue;
    try {
      handle(message);
    } catch (const std::exception&) {
      if (current_error().kind() == ErrorKind::kUnauthenticated) throw;
      wire_.send_current_error(/*is_fatal=*/false);
      if (transaction_ == Transaction::kOpen) transaction_ = Transaction::kFailed;
      skips_to_sync_ = true;
    }
    if (message.type == 'Q' || message.type == 'S') send_ready();
  }
}

void PostgresSession::handle(const PostgresMessage& message) {
  WireReader in(message.body);
  switch (message.type) {
    case 'Q': return run_text(std::string(in.text()));
    case 'P': return parse(in);
    case 'B': return bind(in);
    case 'D': return describe(in);
    case 'E': {
      const auto portal = portal_named(in.text());
      return execute(portal, std::max(in.number<int32_t>(), 0));
    }
    case 'C':
      in.symbol() == 'S' ? statements_.erase(std::string(in.text())) : portals_.erase(std::string(in.text()));
      return wire_.send('3');
    case 'H': return wire_.flush();
    default: return;
  }
}

void PostgresSession::send_ready() {
  skips_to_sync_ = false;
  if (transaction_ == Transaction::kNone) end_transaction();
  for (const auto& [name, value] : settings_.reported()) {
    if (told_settings_.contains(name) && told_settings_.at(name) == value) continue;
    told_settings_[name] = value;
    std::string body;
    append_wire_text(body, name);
    append_wire_text(body, value);
    wire_.send('S', body);
  }
  wire_.send('Z', std::string(1, std::to_underlying(transaction_)));
  wire_.flush();
}

void PostgresSession::run_text(const std::string& text) {
  const std::vector<std::string> statements = statements_in(text);
  if (statements.empty()) wire_.send('I');
  for (const std::string& statement : statements) {
    const auto portal = std::make_shared<Portal>(read_command(statement, settings_.values()));
    if (const auto source = source_of_rows(portal)) send_columns(source->columns.value());
    execute(portal, 0);
  }
}

void PostgresSession::parse(WireReader in) {
  const std::string name(in.text());
  const std::vector<std::string> parts = statements_in(in.text());
  if (parts.size() > 1) throw PostgresError("42601", "a prepared statement is one statement");
  if (!name.empty() && statements_.contains(name))
    throw PostgresError("42P05", std::format("there is a prepared statement {}", quote_for_message(name)));
  require_room();
  Prepared prepared{parts.empty() ? PostgresCommand() : read_command(parts.front(), settings_.values())};
  refuse_if_failed(prepared.command);
  prepared.parameter_types.resize(in.number<uint16_t>());
  for (sql::PostgresOid& type : prepared.parameter_types) type = in.number<uint32_t>();
  sql::note_parameters(prepared.command.query, prepared.parameter_types);
  statements_[name] = std::move(prepared);
  wire_.send('1');
}

void PostgresSession::bind(WireReader in) {
  const std::string name(in.text());
  const Prepared& prepared = statement_named(in.text());
  require_room();
  auto portal = std::make_shared<Portal>(Portal{.command = prepared.command, .columns = prepared.columns});
  const std::vector<bool> binary = read_formats(in);
  const size_t count = in.number<uint16_t>();
  if (count != prepared.parameter_types.size() || (binary.size() > 1 && binary.size() != count)) {
    throw PostgresError("08P01", std::format("the statement has {}, and was given {}",
                                             format_count(std::ssize(prepared.parameter_types), "parameter"), count));
  }
  for (const auto& [index, type] : std::views::enumerate(prepared.parameter_types)) {
    const auto length = in.number<int32_t>();
    portal->parameters.push_back({type, !binary.empty() && binary[binary.size() > 1 ? index : 0],
                                  length < 0 ? std::nullopt : std::optional(std::string(in.bytes(length)))});
  }
  portal->binary_columns = read_formats(in);
  portals_[name] = std::move(portal);
  wire_.send('2');
}

void PostgresSession::describe(WireReader in) {
  if (in.symbol() != 'S') {
    const auto source = source_of_rows(portal_named(in.text()));
    return source ? send_columns(source->columns.value()) : wire_.send('n');
  }
  Prepared& prepared = statement_named(in.text());
  refuse_if_failed(prepared.command);
  if (prepared.command.kind == CommandKind::kQuery && !prepared.columns)
    prepared.columns = runner_.describe(prepared.command.query, prepared.parameter_types);
  std::string body;
  append_wire_number(body, static_cast<uint16_t>(prepared.parameter_types.size()));
  for (const sql::PostgresOid type : prepared.parameter_types) append_wire_number(body, type);
  wire_.send('t', body);
  if (const auto cursor = portals_.find(prepared.command.name);
      prepared.command.kind == CommandKind::kFetch && cursor != portals_.end() && cursor->second->columns)
    return send_columns(cursor->second->columns.value());
  prepared.columns ? send_columns(*prepared.columns) : wire_.send('n');
}

std::shared_ptr<Portal> PostgresSession::source_of_rows(const std::shared_ptr<Portal>& portal) {
  const PostgresCommand& command = portal->command;
  refuse_if_failed(command);
  if (command.kind != CommandKind::kQuery && command.kind != CommandKind::kFetch) return nullptr;
  auto source = command.kind == CommandKind::kFetch ? portal_named(command.name) : portal;
  if (source->command.kind != CommandKind::kQuery) throw PostgresError("55000", "that portal has no rows to fetch");
  runner_.start(source);
  if (source != portal && std::ranges::contains(portal->binary_columns, true))
    throw Error(ErrorKind::kUnsupported, "FETCH gives text, and not the binary format");
  return source;
}

void PostgresSession::execute(const std::shared_ptr<Portal>& portal, int64_t most_rows) {
  const PostgresCommand& command = portal->command;
  if (command.kind == CommandKind::kEmpty) return wire_.send('I');
  std::string tag =
      command.kind == CommandKind::kCommit && transaction_ == Transaction::kFailed ? "ROLLBACK" : command.tag;
  if (const auto source = source_of_rows(portal)) {
    int64_t count = 0;
    for (std::string row; (command.rows == 0 || count < command.rows) && runner_.next_row(*source, row);) {
      wire_.send('D', row);
      if (++count == most_rows && source == portal) return wire_.send('s');
    }
    if (tag != "SHOW") tag = std::format("{} {}", tag.empty() ? "SELECT" : tag, count);
  } else if (command.kind == CommandKind::kDeclare) {
    if (transaction_ == Transaction::kNone)
      throw PostgresError("25P01", "a cursor can only be declared in a transaction");
    require_room();
    const auto cursor = std::make_shared<Portal>(PostgresCommand{.kind = CommandKind::kQuery, .query = command.query},
                                                 portal->parameters);
    runner_.start(cursor);
    portals_[command.name] = cursor;
  } else {
    act_on(command);
  }
  wire_.send('C', tag + '\0');
}

void PostgresSession::act_on(const PostgresCommand& command) {
  switch (command.kind) {
    case CommandKind::kBegin:
      if (transaction_ != Transaction::kNone) return;
      change_setting({.name = "transaction_isolation",
                      .value = command.value.value_or(settings_.values().at("default_transaction_isolation")),
                      .is_local = true});
      transaction_ = Transaction::kOpen;
      return;
    case CommandKind::kCommit:
    case CommandKind::kRollback: return end_transaction();
    case CommandKind::kSavepoint:
    case CommandKind::kRollbackToSavepoint:
      if (transaction_ == Transaction::kNone) throw PostgresError("25P01", "a savepoint needs a transaction");
      transaction_ = Transaction::kOpen;
      return;
    case CommandKind::kSet: return change_setting(command);
    case CommandKind::kDiscard: statements_.clear(); return change_setting({});
    case CommandKind::kDeallocate:
      return command.name.empty() ? statements_.clear() : void(statements_.erase(command.name));
    case CommandKind::kClose: return command.name.empty() ? portals_.clear() : void(portals_.erase(command.name));
    default: return;
  }
}

void PostgresSession::change_setting(const PostgresCommand& command) {
  SessionSettings next = settings_;
  command.name.empty() ? next.reset_all() : next.set(command.name, command.value);
  runner_.use_settings(next);
  if (command.is_local || command.name == "transaction_isolation")
    before_local_settings_.emplace(command.name, settings_.values().at(command.name));
  settings_ = std::move(next);
}

void PostgresSession::end_transaction() {
  transaction_ = Transaction::kNone;
  portals_.clear();
  for (const auto& [name, value] : std::exchange(before_local_settings_, {})) settings_.set(name, value);
  runner_.use_settings(settings_);
}

void PostgresSession::send_columns(const std::vector<sql::PostgresColumn>& columns) {
  std::string body;
  append_wire_number(body, static_cast<int16_t>(columns.size()));
  for (const sql::PostgresColumn& column : columns) {
    append_wire_text(body, column.name);
    append_wire_number<int32_t>(body, 0);  // of no table
    append_wire_number<int16_t>(body, 0);
    append_wire_number(body, column.type);
    append_wire_number(body, column.size);
    append_wire_number(body, column.modifier);
    append_wire_number<int16_t>(body, column.is_binary ? 1 : 0);
  }
  wire_.send('T', body);
}

void PostgresSession::require_room() const {
  size_t bytes = 0;
  const auto count = [&](const std::string& name, const PostgresCommand& command, size_t parameters) {
    bytes += name.size() + command.query.size() + command.name.size() +
             command.value.transform(std::ranges::size).value_or(0) + parameters * sizeof(sql::PostgresParameter);
  };
  for (const auto& [name, prepared] : statements_) count(name, prepared.command, prepared.parameter_types.size());
  for (const auto& [name, portal] : portals_) {
    count(name, portal->command, portal->parameters.size());
    for (const auto& [type, is_binary, value] : portal->parameters) bytes += value ? value->size() : 0;
  }
  if (statements_.size() + portals_.size() < kMostNamed && bytes < kMostKeptBytes) return;
  throw PostgresError("54000",
                      std::format("a connection keeps at most {} prepared statements and portals, of {} in all",
                                  kMostNamed, format_byte_size(kMostKeptBytes)),
                      "close some");
}

void PostgresSession::refuse_if_failed(const PostgresCommand& command) const {
  const bool ends_failure = command.kind == CommandKind::kCommit || command.kind == CommandKind::kRollback ||
                            command.kind == CommandKind::kRollbackToSavepoint;
  if (transaction_ == Transaction::kFailed && !ends_failure)
    throw PostgresError("25P02", "a statement of this transaction has failed", "ROLLBACK first");
}

PostgresSession::Prepared& PostgresSession::statement_named(std::string_view name) {
  const auto found = statements_.find(name);
  if (found == statements_.end())
    throw PostgresError("26000", std::format("there is no prepared statement {}", quote_for_message(name)));
  return found->second;
}

std::shared_ptr<Portal> PostgresSession::portal_named(std::string_view name) const {
  const auto found = portals_.find(name);
  if (found == portals_.end())
    throw PostgresError("34000", std::format("there is no portal or cursor {}", quote_for_message(name)));
  return found->second;
}

}  // namespace tarn::server
