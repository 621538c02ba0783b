#include "cli/sql_prompt.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <utility>

// These need <cstdio> first.
#include <readline/history.h>
#include <readline/readline.h>

#include "base/text.h"
#include "cli/sql_interrupt.h"
#include "sql/query_inputs.h"

namespace tarn::cli {
namespace {

constexpr int kHistoryEntries = 1000;

struct TypedLine {
  enum class Outcome { kPending, kEntered, kCancelled, kEndOfInput };

  Outcome outcome = Outcome::kPending;
  std::string text;
};

TypedLine typed_line;  // readline's callback takes no argument of ours

void on_typed_line(char* text) {
  rl_callback_handler_remove();
  typed_line =
      text != nullptr ? TypedLine{TypedLine::Outcome::kEntered, text} : TypedLine{TypedLine::Outcome::kEndOfInput};
  std::free(text);
}

/// Uses readline's callback interface, since readline() itself cannot be made to return on Ctrl-C.
TypedLine read_typed_line(const char* prompt) {
  constexpr int kWakeMillis = 200;  // for a signal that comes just before poll(), or goes to another thread
  const InterruptScope interrupts;
  typed_line = {};
  rl_callback_handler_install(prompt, on_typed_line);
  while (typed_line.outcome == TypedLine::Outcome::kPending) {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    const int ready = poll(&input, 1, kWakeMillis);
    if (interrupts.interrupted()) {
      rl_free_line_state();
      rl_callback_sigcleanup();
      rl_callback_handler_remove();
      std::fputs("^C\n", stderr);
      return {TypedLine::Outcome::kCancelled};
    }
    if (ready > 0) rl_callback_read_char();
  }
  return typed_line;
}

bool asks_to_quit(std::string_view line) {
  constexpr std::array<std::string_view, 7> kWords = {"quit", "exit", "quit;", "exit;", ".quit", ".exit", "\\q"};
  return std::ranges::contains(kWords, lower_case(trim(line)));
}

}  // namespace

SqlPrompt::SqlPrompt(std::optional<std::filesystem::path> history_file) : history_file_(std::move(history_file)) {
  rl_readline_name = "tarn";
  rl_outstream = stderr;
  rl_inhibit_completion = 1;  // a tab in pasted SQL is white space
  using_history();
  stifle_history(kHistoryEntries);
  // Time stamps between the entries are what keeps one of several lines whole.
  history_write_timestamps = 1;
  history_comment_char = '#';
  if (history_file_) read_history(history_file_->c_str());
}

std::optional<std::string> SqlPrompt::read_statements() {
  std::string statements;
  while (true) {
    const TypedLine line = read_typed_line(statements.empty() ? "tarn> " : "  ... ");
    if (line.outcome == TypedLine::Outcome::kEndOfInput) {
      std::fputs("\n", stderr);
      return std::nullopt;
    }
    if (line.outcome == TypedLine::Outcome::kCancelled) {
      statements.clear();
      continue;
    }
    if (statements.empty() && asks_to_quit(line.text)) return std::nullopt;
    if (statements.empty() && trim(line.text).empty()) continue;
    statements += line.text;
    if (sql::ends_statement(statements)) {
      remember(statements);
      return statements;
    }
    statements += '\n';
  }
}

/// History is a convenience: a project folder that cannot be written to is no reason to fail.
void SqlPrompt::remember(const std::string& statements) {
  add_history(statements.c_str());
  if (!history_file_) return;
  std::error_code ignored;
  std::filesystem::create_directories(history_file_->parent_path(), ignored);
  write_history(history_file_->c_str());
}

}  // namespace tarn::cli
