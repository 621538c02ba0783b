#include "quality/checked_table.h"

#include <algorithm>
#include <format>

#include "base/sql_text.h"
#include "base/text.h"
#include "project/check_sql.h"

namespace tarn::quality {
namespace {

std::string changed_rows(std::string_view function, const catalog::TableName& table, const iceberg::Snapshot& from,
                         const iceberg::Snapshot& to) {
  return std::format("{}({}, {}, {})", function, quote_literal(project::sql_table(table)), std::to_underlying(from.id),
                     std::to_underlying(to.id));
}

}  // namespace

std::string rows_added(const catalog::TableName& table, const iceberg::Snapshot& from, const iceberg::Snapshot& to) {
  return changed_rows("rows_added", table, from, to);
}

const project::TableConfig* CheckedTable::silver_config() const {
  const auto& tables = run_.project.tables;
  const auto config = std::ranges::find(tables, name().name, &project::TableConfig::name);
  return name().space == project::kSilver && config != tables.end() ? &*config : nullptr;
}

const iceberg::Snapshot* CheckedTable::published() const {
  return is_staged_ ? metadata()->parent_of(*metadata()->head()) : nullptr;
}

bool CheckedTable::keeps_files() const {
  if (published() == nullptr) return false;
  const iceberg::Snapshot& staged = *metadata()->head();
  return staged.summary_count("total-data-files") != staged.summary_count("added-data-files").value_or(0);
}

bool CheckedTable::copies_rows() const {
  if (published() == nullptr || metadata()->head()->summary_count("deleted-data-files").value_or(0) == 0) return false;
  // Under other columns a model's rows are other rows, even if they read the same. Silver's tell their run.
  return name().space == project::kSilver || published()->schema_id == metadata()->current_schema_id;
}

std::string CheckedTable::rows(Scope scope) const {
  if (scope == Scope::kWhole) return project::sql_table(name());
  const iceberg::Snapshot& staged = *metadata()->head();
  const std::string added = rows_added(name(), *published(), staged);
  if (scope == Scope::kWritten) return std::format("{} AS {}", added, quote_identifier(name().name));
  // The removed rows have the columns of their own time.
  std::vector<std::string> names;
  for (const iceberg::Field& column : metadata()->schema().fields) names.push_back(quote_identifier(column.name));
  return std::format("(FROM {0} EXCEPT ALL SELECT {1} FROM ((FROM {0} LIMIT 0) UNION ALL BY NAME FROM {2})) AS {3}",
                     added, join(names, ", "), changed_rows("rows_removed", name(), *published(), staged),
                     quote_identifier(name().name));
}

FileStatistics* CheckedTable::statistics(Scope scope) {
  if (metadata() == nullptr || scope == Scope::kNew) return nullptr;
  iceberg::ScanRequest request{.snapshot = metadata()->head()};
  if (scope == Scope::kWritten) request.after_sequence_number = published()->sequence_number;
  FileStatistics& files = statistics_.try_emplace(scope, run_.lake.storage, *metadata(), request).first->second;
  return files.needs_scan() ? nullptr : &files;
}

const iceberg::Field* CheckedTable::find_column(const std::string& column) const {
  return metadata() != nullptr ? metadata()->schema().find(column) : nullptr;
}

std::vector<iceberg::Field> CheckedTable::columns() {
  if (metadata() != nullptr) return metadata()->schema().fields;
  if (!view_columns_) view_columns_ = figures_.describe("FROM " + rows(Scope::kWhole));
  return *view_columns_;
}

}  // namespace tarn::quality
