#pragma once

#include <span>
#include <string>

#include "pages/page.h"

// GitHub's Markdown, in which no one's text is markup.
namespace tarn::pages {

std::string to_markdown(const Page& page);

struct IndexEntry {
  catalog::TableName name;
  DatasetKind kind = DatasetKind::kOther;
  std::string owner;
  std::string description;
};

std::string index_markdown(const std::string& project, std::span<const IndexEntry> entries);

}  // namespace tarn::pages
