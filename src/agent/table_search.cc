#include "agent/table_search.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <ranges>
#include <set>

#include "api/reads.h"
#include "project/added_columns.h"
#include "project/name_words.h"

namespace tarn::agent {
namespace {

constexpr double kNameWeight = 4;
constexpr double kColumnWeight = 2;
constexpr double kProseWeight = 1;

constexpr auto kEmptyWords = std::to_array<std::string_view>(
    {"a",    "all",  "an",   "and",   "any", "are", "as", "at",   "by",   "did",   "do",  "each", "for",
     "from", "has",  "have", "how",   "in",  "is",  "it", "many", "me",   "much",  "of",  "on",   "or",
     "per",  "that", "the",  "there", "to",  "was", "we", "were", "what", "which", "who", "with"});

/// Without an English plural's ending.
std::string stem_of(std::string word) {
  if (word.size() > 4 && word.ends_with("ies")) return word.replace(word.size() - 3, 3, "y");
  if (word.size() > 3 && word.ends_with('s')) word.pop_back();
  if (word.size() > 3 && word.ends_with('e')) word.pop_back();
  while (word.size() > 3 && word.ends_with('s')) word.pop_back();
  return word;
}

std::set<std::string> search_words(std::string text) {
  static const RE2 hump(R"((\p{Ll})(\p{Lu}))");
  static const RE2 word_pattern(R"(([\pL\pM\pN]+))");
  RE2::GlobalReplace(&text, hump, R"(\1 \2)");
  const std::string folded = project::words_of(text);
  std::string_view rest = folded;
  std::set<std::string> words;
  for (std::string word; RE2::FindAndConsume(&rest, word_pattern, &word);) {
    if (!std::ranges::contains(kEmptyWords, word)) words.insert(stem_of(word));
  }
  return words;
}

/// The words that are sought, each with the weight of the best place where one table has it.
class Matches {
 public:
  explicit Matches(const std::set<std::string>& sought) : sought_(sought) {}

  /// Says whether the text, or any text inside it, has one.
  bool add(const api::Json& text, double weight) {
    bool has_one = false;
    if (text.is_string()) {
      for (const std::string& word : search_words(text.get<std::string>())) {
        if (!sought_.contains(word)) continue;
        weights[word] = std::max(weights[word], weight);
        has_one = true;
      }
    } else if (text.is_structured()) {
      for (const auto& part : text.items()) {
        if (text.is_object()) has_one |= add(part.key(), weight);
        has_one |= add(part.value(), weight);
      }
    }
    return has_one;
  }

  std::map<std::string, double> weights;

 private:
  const std::set<std::string>& sought_;
};

std::map<std::string, double> match_table(RankedTable& ranked, const std::set<std::string>& sought) {
  Matches matches(sought);
  matches.add(ranked.table.at("name"), kNameWeight);
  for (const char* key : {"description", "tags", "owner"}) matches.add(ranked.table.at(key), kProseWeight);
  for (const api::Json& column : ranked.table.at("columns")) {
    const auto name = column.at("name").get<std::string>();
    if (project::is_added_column(name)) continue;
    bool has_one = matches.add(name, kColumnWeight);
    for (const char* key : {"description", "tags", "values"})
      has_one |= column.contains(key) && matches.add(column.at(key), kProseWeight);
    if (has_one) ranked.columns.push_back(name);
  }
  return std::move(matches.weights);
}

void add_common_values(api::Sight& sight, api::Json& table) {
  std::map<std::string, api::Json> values;
  try {
    const api::Json profile = api::profile_of(sight, sight.require(table.at("name").get<std::string>()));
    for (const api::Json& column : profile) {
      for (const api::Json& common : column.at("common"))
        values[column.at("column").get<std::string>()].push_back(common.at("value"));
    }
  } catch (const Error& error) {
    if (!access::is_damage(error)) throw;  // which must not spoil the search for other tables
  }
  for (api::Json& column : table.at("columns")) {
    if (auto found = values.extract(column.at("name").get<std::string>())) column["values"] = std::move(found.mapped());
  }
}

double layer_weight(const api::Json& table) {
  if (!is_refined(table)) return 0.4;
  return table.at("name").get<std::string>().ends_with("_history") ? 0.8 : 1;
}

}  // namespace

bool is_refined(const api::Json& table) {
  constexpr std::array kRaw = {project::kBronze, project::kQuarantine, project::kOps, project::kState};
  return !std::ranges::contains(kRaw, table.at("layer").get<std::string>());
}

std::vector<RankedTable> rank_tables(api::Sight& sight, std::string_view text) {
  const std::set<std::string> sought = search_words(std::string(text));
  std::vector<RankedTable> ranked;
  std::vector<std::map<std::string, double>> matches;
  std::map<std::string, double> tables_with;
  api::Json catalog = api::read_catalog(sight);
  for (api::Json& table : catalog.at("tables")) {
    if (!sought.empty() && is_refined(table)) add_common_values(sight, table);
    matches.push_back(match_table(ranked.emplace_back(std::move(table)), sought));
    for (const std::string& word : matches.back() | std::views::keys) ++tables_with[word];
  }
  for (const auto& [one, weights] : std::views::zip(ranked, matches)) {
    for (const auto& [word, weight] : weights)
      one.score +=
          layer_weight(one.table) * weight * std::log1p(static_cast<double>(ranked.size()) / tables_with[word]);
  }
  std::ranges::stable_sort(ranked, std::greater(),
                           [](const RankedTable& one) { return std::pair(one.score, layer_weight(one.table)); });
  return ranked;
}

}  // namespace tarn::agent
