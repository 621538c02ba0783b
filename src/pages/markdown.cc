#include "pages/markdown.h"

#include <algorithm>
#include <cctype>
#include <format>
#include <ranges>

#include "base/text.h"
#include "pages/page_folder.h"

namespace tarn::pages {
namespace {

std::string single_line(std::string_view text) {
  std::string line = escape_invalid_utf8(text);
  std::ranges::replace_if(line, [](unsigned char c) { return c < ' ' || c == 0x7f; }, ' ');
  return line;
}

std::string escaped(std::string_view text) {
  constexpr std::string_view kMarks = "\\`*_[]|#~${}";
  const std::string line = single_line(text);
  const auto is_letter = [&](size_t at) {
    return at < line.size() && std::isalnum(static_cast<unsigned char>(line[at])) != 0;
  };
  std::string result;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '<' || c == '>' || c == '&') {
      result += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
      continue;
    }
    const bool is_in_word = c == '_' && at > 0 && is_letter(at - 1) && is_letter(at + 1);
    if (kMarks.contains(c) && !is_in_word) result += '\\';
    result += c;
  }
  return result;
}

/// For the start of a line, where more is markup.
std::string without_list_mark(std::string text) {
  text = std::string(trim(text));
  const size_t mark = text.find_first_not_of("0123456789");
  if (mark != std::string::npos && std::string_view(mark == 0 ? "-+=" : ".)").contains(text[mark]))
    text.insert(mark, "\\");
  return text;
}

/// A name is set as code unless some renderer might find a tag or a cell's end in it.
std::string name_markdown(std::string_view name) {
  const auto opens_tag = [](char first, char second) { return first == '<' && second != ' ' && second != '='; };
  const bool is_safe = !name.contains('|') && !name.contains("](") && !name.contains('\\') &&
                       std::ranges::adjacent_find(name, opens_tag) == name.end();
  return is_safe ? std::format("`{}`", single_line(name)) : escaped(name);
}

std::string prose_markdown(std::string_view text) {
  std::string result;
  for (const auto& [index, part] : text | std::views::split('`') | std::views::enumerate)
    result += index % 2 == 1 ? name_markdown(std::string_view(part)) : escaped(std::string_view(part));
  return result;
}

std::string paragraph(std::span<const std::string> sentences) {
  return sentences.empty() ? "" : std::format("\n{}\n", without_list_mark(prose_markdown(join(sentences, " "))));
}

std::string table_row(std::span<const std::string> cells) { return std::format("| {} |\n", join(cells, " | ")); }

std::string table_head(const std::vector<std::string>& titles) {
  return '\n' + table_row(titles) + table_row(std::vector<std::string>(titles.size(), "---"));
}

std::string columns_markdown(std::span<const ColumnLine> lines) {
  if (lines.empty()) return "";
  const bool is_described = std::ranges::any_of(lines, [](const auto& line) { return !line.description.empty(); });
  std::vector<std::string> titles(kColumnTitles.begin(), kColumnTitles.end());
  if (is_described) titles.emplace_back("Description");
  std::string text = table_head(titles);
  for (const ColumnLine& line : lines) {
    auto cells = line.cells | std::views::transform(prose_markdown) | std::ranges::to<std::vector>();
    if (is_described) cells.push_back(escaped(trim(line.description)));
    text += table_row(cells);
  }
  return text;
}

}  // namespace

std::string to_markdown(const Page& page) {
  std::string text = std::format("# {}\n", escaped(page.title));
  if (!page.description.empty()) text += std::format("\n{}\n", without_list_mark(escaped(page.description)));
  text += paragraph(page.summary);
  for (const Section& section : page.sections) {
    text +=
        std::format("\n## {}\n{}{}", section.title, paragraph(section.sentences), section.items.empty() ? "" : "\n");
    for (const std::string& item : section.items)
      text += std::format("- {}\n", without_list_mark(prose_markdown(item)));
    text += columns_markdown(section.columns);
  }
  return text;
}

std::string index_markdown(const std::string& project, std::span<const IndexEntry> entries) {
  std::string text = std::format("# The datasets of {}\n", escaped(project));
  text += table_head({"Dataset", "Kind", "Owner", "Description"});
  for (const auto& [name, kind, owner, description] : entries) {
    text += table_row(std::vector{std::format("[{}]({})", escaped(name.full()), page_file(name)),
                                  std::string(noun_of(kind)), escaped(owner), escaped(trim(description))});
  }
  return text;
}

}  // namespace tarn::pages
