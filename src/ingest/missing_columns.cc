#include "ingest/missing_columns.h"

#include <format>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "base/text.h"

namespace tarn::ingest {
namespace {

constexpr std::string_view kMissingProgress = "missing-fields";  // their ids, with commas between

struct RollCall {
  iceberg::FieldId last_old_id;
  const decode::Attendance& attendance;
  std::set<std::string> told;
  std::vector<std::string> notes;

  void call(std::span<const iceberg::Field> fields, const std::string& prefix) {
    for (const iceberg::Field& field : fields) {
      const std::string path = prefix + field.name;
      call(field.type.fields, path + ".");
      const auto found = attendance.find(lower_case(path));
      if (found == attendance.end() || field.id > last_old_id) continue;
      const std::string id = std::to_string(std::to_underlying(field.id));
      if (found->second.absent == 0) {
        told.erase(id);
      } else if (found->second.absent == found->second.rows && told.insert(id).second) {
        notes.push_back(std::format("column {} is missing from the new input: it stays, and is null there", path));
      }
    }
  }
};

}  // namespace

std::vector<std::string> note_missing_columns(const iceberg::TableMetadata& before, const iceberg::Schema& schema,
                                              const decode::Attendance& attendance, table::Progress& progress) {
  const std::string key(kMissingProgress);
  RollCall roll{before.last_column_id, attendance};
  for (const auto id : std::views::split(progress[key], ',')) roll.told.emplace(id.begin(), id.end());
  roll.call(schema.fields, "");
  progress[key] = join(std::vector(roll.told.begin(), roll.told.end()), ",");
  if (roll.told.empty()) progress.erase(key);
  return roll.notes;
}

std::vector<std::string> missing_columns(const iceberg::TableMetadata& bronze) {
  const std::string ids =
      std::format(",{},", table::progress_text(table::progress_of(bronze), std::string(kMissingProgress)));
  std::vector<std::string> names;
  for (const iceberg::Field& column : bronze.schema().fields) {
    if (ids.contains(std::format(",{},", std::to_underlying(column.id)))) names.push_back(column.name);
  }
  return names;
}

}  // namespace tarn::ingest
