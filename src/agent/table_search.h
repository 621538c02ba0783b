#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "api/sight.h"

namespace tarn::agent {

struct RankedTable {
  api::Json table;                   // as the catalog's read has it; a column may also have its commonest `values`
  double score = 0;                  // 0 if it has none of the words
  std::vector<std::string> columns;  // that have some
};

/// Every table that the caller may read, by how well its names, descriptions, tags and values match the words of
/// `text`. A rare word counts for more, and of equal matches the more refined layer comes first.
std::vector<RankedTable> rank_tables(api::Sight& sight, std::string_view text);

/// Whether it is one that people query, and not bronze, a quarantine or tarn's own.
bool is_refined(const api::Json& table);

}  // namespace tarn::agent
