#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "pages/facts.h"

// A page in plain English, and in no markup but this: in a sentence, an item or a cell, a name is between backticks.
namespace tarn::pages {

constexpr auto kColumnTitles = std::to_array<std::string_view>({"Column", "Type", "Nulls", "Distinct", "Values"});

struct ColumnLine {
  std::array<std::string, kColumnTitles.size()> cells;
  std::string description;  // its author's, in which a backtick means nothing
};

struct Section {
  std::string title;
  std::vector<std::string> sentences;
  std::vector<std::string> items;
  std::vector<ColumnLine> columns;
};

struct Page {
  std::string title;
  std::string description;  // likewise
  std::vector<std::string> summary;
  std::vector<Section> sections;
};

Page compose_page(const Facts& facts);

/// "table", "view", "history" or "external table".
std::string_view noun_of(DatasetKind kind);

}  // namespace tarn::pages
