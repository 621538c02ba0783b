#include "base/sql_text.h"

namespace tarn {
namespace {

std::string enclosed_in(char quote, std::string_view text) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

}  // namespace

std::string quote_identifier(std::string_view name) { return enclosed_in('"', name); }

std::string quote_literal(std::string_view text) { return enclosed_in('\'', text); }

}  // namespace tarn
