#include "cli/sql_prompt.h"

#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <clocale>
#include <cstdio>
#include <cwchar>
#include <string_view>
#include <utility>

#include "base/text.h"
#include "cli/sql_interrupt.h"
#include "sql/query_inputs.h"

namespace tarn::cli {
namespace {

constexpr int kHistoryEntries = 1000;

struct TypedLine {
  enum class Outcome { kEntered, kCancelled, kEndOfInput };

  Outcome outcome = Outcome::kEntered;
  std::string text;
};

/// What libedit's callbacks know of the line being read.
struct LineRequest {
  const char* prompt;
  InterruptScope interrupts;
};

const LineRequest& line_request(EditLine* editor) {
  void* request = nullptr;
  el_get(editor, EL_CLIENTDATA, &request);
  return *static_cast<const LineRequest*>(request);
}

const char* prompt_of(EditLine* editor) { return line_request(editor).prompt; }

/// Gives 1, or 0 at the end of input, or -1. libedit's own reader misses a Ctrl-C that comes just before it reads.
int read_character(EditLine* editor, wchar_t* character) {
  constexpr int kWakeMillis = 200;  // for a signal that comes just before poll(), or goes to another thread
  constexpr auto kInvalid = static_cast<size_t>(-1);
  std::mbstate_t state{};
  while (true) {
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
    const int ready = poll(&input, 1, kWakeMillis);
    if (line_request(editor).interrupts.interrupted()) return -1;
    if (ready <= 0) continue;
    char byte = 0;
    const ssize_t count = ::read(STDIN_FILENO, &byte, 1);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return static_cast<int>(count);
    const size_t used = std::mbrtowc(character, &byte, 1, &state);
    if (used <= 1) return 1;
    if (used == kInvalid) state = {};
  }
}

TypedLine read_typed_line(EditLine* editor, const char* prompt) {
  LineRequest request{prompt, InterruptScope()};
  el_set(editor, EL_CLIENTDATA, &request);
  el_set(editor, EL_PREP_TERM, 1);  // before the prompt shows, or a quick Ctrl-D is lost
  int count = 0;
  const char* typed = el_gets(editor, &count);
  if (request.interrupts.interrupted()) {
    std::fputs("^C\n", stderr);
    return {TypedLine::Outcome::kCancelled};
  }
  if (typed == nullptr) return {TypedLine::Outcome::kEndOfInput};
  std::string text = typed;
  if (text.ends_with('\n')) text.pop_back();
  return {TypedLine::Outcome::kEntered, std::move(text)};
}

EditLine* new_line_editor() {
  // SQL is UTF-8 whatever the user's locale, and libedit drops what the locale cannot spell.
  if (std::setlocale(LC_CTYPE, "C.UTF-8") == nullptr) std::setlocale(LC_CTYPE, "");
  return el_init("tarn", stdin, stderr, stderr);
}

bool asks_to_quit(std::string_view line) {
  constexpr std::array<std::string_view, 7> kWords = {"quit", "exit", "quit;", "exit;", ".quit", ".exit", "\\q"};
  return std::ranges::contains(kWords, lower_case(trim(line)));
}

}  // namespace

struct SqlPrompt::Editor {
  std::unique_ptr<History, decltype(&history_end)> entries{history_init(), history_end};
  std::unique_ptr<EditLine, decltype(&el_end)> line{new_line_editor(), el_end};

  template <typename Argument>
  void tell_history(int operation, Argument argument) const {
    HistEvent event{};
    ::history(entries.get(), &event, operation, argument);
  }
};

SqlPrompt::SqlPrompt(std::optional<std::filesystem::path> history_file)
    : history_file_(std::move(history_file)), editor_(std::make_unique<Editor>()) {
  editor_->tell_history(H_SETSIZE, kHistoryEntries);
  if (history_file_) editor_->tell_history(H_LOAD, history_file_->c_str());
  EditLine* line = editor_->line.get();
  el_set(line, EL_EDITOR, "emacs");
  el_set(line, EL_SIGNAL, 1);
  el_set(line, EL_PROMPT, prompt_of);
  el_set(line, EL_HIST, ::history, editor_->entries.get());
  el_wset(line, EL_GETCFN, read_character);
  el_set(line, EL_BIND, "^I", "ed-insert", nullptr);  // a tab in pasted SQL is white space
  el_set(line, EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(line, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_set(line, EL_BIND, "\\e[3~", "ed-delete-next-char", nullptr);
  el_source(line, nullptr);
}

SqlPrompt::~SqlPrompt() = default;

std::optional<std::string> SqlPrompt::read_statements() {
  std::string statements;
  while (true) {
    const TypedLine line = read_typed_line(editor_->line.get(), statements.empty() ? "tarn> " : "  ... ");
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
  editor_->tell_history(H_ENTER, statements.c_str());
  if (!history_file_) return;
  std::error_code ignored;
  std::filesystem::create_directories(history_file_->parent_path(), ignored);
  editor_->tell_history(H_SAVE, history_file_->c_str());
}

}  // namespace tarn::cli
