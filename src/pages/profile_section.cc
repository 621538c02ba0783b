#include "pages/profile_section.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <ranges>

#include "base/text.h"
#include "base/units.h"
#include "pages/phrases.h"
#include "project/added_columns.h"

namespace tarn::pages {
namespace {

constexpr size_t kShownValues = 8;

std::string_view meaning_of_added(std::string_view column) {
  if (column == project::kPositionColumn) return "Orders the changes to a row.";
  if (column == project::kEventTimeColumn) return "When the source made the change.";
  if (column == project::kIngestHourColumn) return "The hour in which the row landed, as YYYYMMDDHH in UTC.";
  if (column == project::kRunIdColumn) return "The run that loaded the row.";
  if (column == project::kValidFromColumn) return "When this version began.";
  if (column == project::kValidToColumn) return "When it ended; null while it is current.";
  return column == project::kIsCurrentColumn ? "Whether it is the current version." : "";
}

/// To two digits.
std::string about(int64_t count) {
  int64_t unit = 1;
  while (count / unit >= 100) unit *= 10;
  return "about " + format_count((count + unit / 2) / unit * unit);
}

std::string nulls_cell(const ColumnProfile& profile, int64_t rows) {
  if (!profile.nulls || rows == 0) return "";
  if (*profile.nulls == 0) return "none";
  if (*profile.nulls >= rows) return "all";
  return std::format("{} ({})", profile.is_exact ? format_count(*profile.nulls) : about(*profile.nulls),
                     percentage(static_cast<double>(*profile.nulls) / static_cast<double>(rows)));
}

std::string distinct_cell(const ColumnProfile& profile, bool is_whole) {
  if (profile.distinct.value_or(0) == 0) return "";
  return (profile.is_distinct_counted ? format_count(*profile.distinct) : about(*profile.distinct)) +
         (is_whole ? "" : " in the sample");
}

std::string values_cell(const ColumnProfile& profile) {
  if (profile.least && profile.greatest) {
    if (profile.least == profile.greatest) return *profile.least;
    return std::format("{}{} to {}", profile.is_exact ? "" : "about ", *profile.least, *profile.greatest);
  }
  std::vector<std::string> parts;
  for (const CommonValue& common : profile.common | std::views::take(kShownValues))
    parts.push_back(std::format("{} ({})", named(common.value), percentage(common.share)));
  if (profile.common.size() > kShownValues)
    parts.push_back(std::format("{} more", profile.common.size() - kShownValues));
  return listed(parts);
}

std::vector<std::string> notes_on_precision(const Columns& columns) {
  if (columns.is_whole) return {"These figures come from all its rows. They are exact unless they say \"about\"."};
  const bool is_exact =
      std::ranges::all_of(columns.listed, [](const Column& one) { return !one.profile || one.profile->is_exact; });
  std::vector<std::string> notes = {
      is_exact ? "Nulls and ranges are exact."
               : "Nulls and ranges are exact unless they say \"about\": those may count rows that have since been "
                 "replaced or deleted."};
  if (columns.sampled_rows > 0) {
    notes.push_back(
        std::format("Distinct and common values are estimates from a sample of {}, which may miss rare ones.",
                    format_count(columns.sampled_rows, "row")));
  }
  return notes;
}

}  // namespace

Section profile_section(const Facts& facts) {
  const Columns& columns = facts.columns;
  const int64_t rows = columns.rows;
  Section section{.title = "What is in it"};
  if (columns.is_profiled && rows > 0) section.sentences = notes_on_precision(columns);
  if (facts.kind == DatasetKind::kView && facts.is_built)
    section.sentences.emplace_back("A view stores no rows, so its columns have no figures.");
  std::vector<std::string> withheld;
  for (const auto& [field, is_protected, profile] : columns.listed) {
    ColumnLine line{
        .cells = {named(field.name), named(iceberg::to_string(field.type))},
        .description = field.doc.empty() && facts.source ? std::string(meaning_of_added(field.name)) : field.doc};
    if (profile) {
      line.cells[2] = nulls_cell(*profile, rows);
      line.cells[3] = distinct_cell(*profile, columns.is_whole);
      line.cells[4] = values_cell(*profile);
    }
    if (is_protected) {
      line.cells[4] = "protected";
      withheld.push_back(field.name);
    }
    section.columns.push_back(std::move(line));
  }
  if (!withheld.empty()) {
    section.sentences.push_back(std::format("{} {} protected, so no values are shown.", listed_names(withheld),
                                            withheld.size() == 1 ? "is" : "are"));
  }
  return section;
}

}  // namespace tarn::pages
