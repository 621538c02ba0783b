#include "quality/row_tally.h"

#include <algorithm>
#include <format>
#include <limits>

#include "base/sql_text.h"
#include "base/text.h"
#include "base/units.h"
#include "project/added_columns.h"

namespace tarn::quality {
namespace {

double scaled(const Tally& tally, project::Scale scale) {
  if (scale == project::Scale::kCount || tally.among == 0) return tally.at_fault;
  return tally.at_fault * (scale == project::Scale::kPercent ? 100 : 1) / tally.among;
}

/// "3 of 500 new rows"
std::string describe_tally(const RowMeasure& measure, const Tally& tally, std::string_view row) {
  const auto at_fault = static_cast<int64_t>(tally.at_fault);
  const std::string among = format_count(static_cast<int64_t>(tally.among), row);
  std::string text = measure.noun.empty() ? std::format("{} of {}", format_count(at_fault), among)
                                          : std::format("{} in {}", format_count(at_fault, measure.noun), among);
  if (measure.scale != project::Scale::kCount && at_fault > 0) {
    text += std::format(" ({:.4g}%)", scaled(tally, project::Scale::kPercent));
  }
  return tally.breakdown.empty() ? text : std::format("{} ({})", text, tally.breakdown);
}

/// Whether the written rows settle the outcome, whatever the others are like.
bool is_decided_by(const Tally& written, const RowMeasure& measure, const project::Check& check,
                   const CheckedTable& table) {
  if (written.at_fault == 0) return true;
  const bool is_count = measure.scale == project::Scale::kCount;
  return !table.copies_rows() &&
         judge_all_from(check, is_count ? written.at_fault : std::numeric_limits<double>::min());
}

/// Turns the failure of a whole table into a warning if all rows at fault were only copied.
Assessment spare_old_rows(Finding whole, const RowMeasure& measure, const CheckedTable& table) {
  const auto added = measure.tally(table.new_rows());
  if (!added) return std::nullopt;
  if (added->at_fault == 0) {
    whole.outcome = observe::CheckOutcome::kWarn;
    whole.detail += ", none of them new";
  } else {
    if (added->at_fault != whole.value) whole.detail += "; " + describe_tally(measure, *added, "new row");
    whole.rows_at_fault = added->rows_at_fault;
  }
  return whole;
}

/// The key, the check's columns, and then as many others as fit a line.
std::string sample_columns(const project::Check& check, const CheckedTable& table) {
  constexpr size_t kUsualColumns = 8;
  if (table.metadata() == nullptr) return "*";
  std::vector<std::string> chosen;
  const auto choose = [&](const std::string& name) {
    const iceberg::Field* column = table.find_column(name);
    if (column != nullptr && !std::ranges::contains(chosen, quote_identifier(column->name))) {
      chosen.push_back(quote_identifier(column->name));
    }
  };
  if (const project::TableConfig* config = table.silver_config()) std::ranges::for_each(config->key, choose);
  std::ranges::for_each(check.columns, choose);
  for (const iceberg::Field& column : table.metadata()->schema().fields) {
    if (chosen.size() < kUsualColumns && !project::is_added_column(column.name)) choose(column.name);
  }
  return join(chosen, ", ");
}

}  // namespace

std::string select_samples(const project::Check& check, const CheckedTable& table, const std::string& source) {
  return std::format("SELECT {} FROM {}", sample_columns(check, table), source);
}

Finding finding_of(const RowMeasure& measure, const project::Check& check, const Tally& tally, std::string_view row) {
  Finding finding = measured(check, scaled(tally, measure.scale), describe_tally(measure, tally, row));
  if (tally.at_fault > 0) finding.rows_at_fault = tally.rows_at_fault;
  return finding;
}

Assessment assess_rows(const RowMeasure& measure, const project::Check& check, CheckedTable& table) {
  // A check that demands such rows, rather than limits them, can be broken by a delete.
  const bool limits_faults = judge(check, 0) == observe::CheckOutcome::kPass;
  if (limits_faults && table.keeps_files()) {
    const auto written = measure.tally(Scope::kWritten);
    if (!written) return std::nullopt;
    if (is_decided_by(*written, measure, check, table)) {
      return finding_of(measure, check, *written, table.copies_rows() ? "written row" : "new row");
    }
  }
  const auto whole = measure.tally(Scope::kWhole);
  if (!whole) return std::nullopt;
  if (whole->among == 0 && measure.scale != project::Scale::kCount && !limits_faults) return no_data();
  Finding finding = finding_of(measure, check, *whole, "row");
  const bool may_be_old = limits_faults && table.has_old_rows();
  return may_be_old && finding.outcome == observe::CheckOutcome::kFail ? spare_old_rows(finding, measure, table)
                                                                       : finding;
}

}  // namespace tarn::quality
