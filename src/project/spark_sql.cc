#include "project/spark_sql.h"

#include <re2/re2.h>

#include "base/sql_text.h"
#include "base/text.h"

namespace tarn::project {
namespace {

std::string without_spark_escapes(std::string_view text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '\\') {
      plain += text[i];
      continue;
    }
    const char escaped = text[++i];
    if (escaped == '%' || escaped == '_') plain += '\\';
    plain += escaped == 'n' ? '\n' : escaped == 't' ? '\t' : escaped == 'r' ? '\r' : escaped;
  }
  return plain;
}

}  // namespace

std::string from_spark_sql(std::string_view sql) {
  static const RE2 piece(R"((?s)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`|--[^\n]*|\w+|.))");
  std::string result;
  for (std::string token; RE2::Consume(&sql, piece, &token);) {
    const std::string_view inside = std::string_view(token).substr(1, token.size() - 2);
    if (token.size() > 1 && (token.front() == '\'' || token.front() == '"')) {
      result += quote_literal(without_spark_escapes(inside));
    } else if (token.size() > 1 && token.front() == '`') {
      result += quote_identifier(inside);
    } else if (!token.starts_with("--")) {
      result += equal_ignoring_case(token, "primary") ? quote_identifier(token) : token;
    }
  }
  return result;
}

}  // namespace tarn::project
